; A courier on a bicycle carries one parcel at a time.
(define (domain courier)
  (:requirements :strips :typing :action-costs)
  (:types place parcel)
  (:predicates (at ?p - place) (road ?from ?to - place) (lies ?x - parcel ?p - place) (carries ?x - parcel) (empty))
  (:functions (total-cost) (minutes ?from ?to - place))
  (:action ride
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (road ?from ?to))
    :effect (and (not (at ?from)) (at ?to) (increase (total-cost) (minutes ?from ?to))))
  (:action collect
    :parameters (?x - parcel ?p - place)
    :precondition (and (at ?p) (lies ?x ?p) (empty))
    :effect (and (not (lies ?x ?p)) (not (empty)) (carries ?x) (increase (total-cost) 1)))
  (:action deliver
    :parameters (?x - parcel ?p - place)
    :precondition (and (at ?p) (carries ?x))
    :effect (and (not (carries ?x)) (empty) (lies ?x ?p) (increase (total-cost) 1))))
