"""The strings that the public functions take and give, as types. tests/test_types.py holds them to the real tables."""

from typing import Literal

type AnytimeName = Literal["apts", "awastar", "arastar", "rectangle"]
type BestFirstName = (
    Literal["astar", "dijkstra", "greedy", "wastar", "jps", "xdp", "xup", "pwxd"]
    | Literal["focal", "dps", "ees", "rr-d", "pts", "bees"]
    | AnytimeName
)
type BeamName = Literal["beam"]
type BidirectionalName = Literal["mm", "mm0", "mme", "nbs", "bae"]
type DeepeningName = Literal["idastar", "dfstar", "idastar-cr", "idastar-im", "bts"]
type AlgorithmName = BestFirstName | BeamName | BidirectionalName | DeepeningName

type BeamOrder = Literal["d", "f"]
type PathmaxName = Literal["forward", "bidirectional"]
type GuaranteeName = Literal["optimal", "certain", "probable", "assumed", "relative", "none"]

type MethodName = (
    Literal["auto", "calibrated-weight", "calibrated-patience", "calibrated-stop"]
    | Literal["max-fmin", "absolute", "h-ratio", "per-h", "open-based", "oracle"]
)
type GeneratorName = AlgorithmName | Literal["bounded-cost"]
type ReferenceName = Literal["optimal", "best-known"]
type StatisticName = Literal["cost", "h-ratio"]
type WorkMeasure = Literal["expanded", "seconds"]

type PancakeCost = Literal["unit", "heavy"]
type VacuumCost = Literal["unit", "heavy"]
type TileCost = Literal["unit", "heavy", "sqrt", "inverse"]
type GridCost = Literal["unit", "cell"]
