"""Memory, processors and file permissions, on machines that are mocked."""

import grp
import os
import pwd
import stat
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import pbsnumba as pbs
from pbsnumba import machine, trust
from pbsnumba.files import write_atomically
from pbsnumba.kernels.compiling import cache

GB = 10**9
OTHER = 54321  # a user's or a group's number
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Put this process in control groups with these files, on a machine of 64 processors."""

    def make(entries, files):
        for name, text in (files | {"own": entries}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
        monkeypatch.setattr(machine, "_GROUPS", tmp_path)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
        machine._processor_quota.cache_clear()

    yield make
    machine._processor_quota.cache_clear()


@pytest.mark.parametrize(
    ("total", "free", "least", "most"),
    [(512, 40, 37, 39), (512, 1.5, 0.5, 1), (24, 20, 18, 19), (16, 1.2, 0.4, 0.8), (0.5, 0.3, 0.25, 0.28)],
)
def test_the_reserve_suits_the_machine(groups, monkeypatch, total, free, least, most):
    groups("0::/", {})
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=total * GB, available=free * GB))
    monkeypatch.setattr(machine, "resident_memory", lambda: 0.2 * GB)
    assert least * GB < machine.spare_memory() < most * GB


def test_the_reserve_does_not_shrink_as_a_search_grows(groups, monkeypatch):
    groups("0::/", {})
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=16 * GB, available=0.6 * GB))
    monkeypatch.setattr(machine, "resident_memory", lambda: 0.8 * GB)
    assert machine.spare_memory() < 0


@pytest.mark.parametrize(
    ("entry", "folder", "limits", "used", "reclaimable"),
    [
        ("0::/job/step", "job", {"memory.max": 10**6, "memory.high": "max"}, "memory.current", "inactive_file"),
        ("0::/job", "job", {"memory.max": "max", "memory.high": 10**6}, "memory.current", "inactive_file"),
        ("0::/job", "job", {"memory.max": GB, "memory.high": 10**6}, "memory.current", "inactive_file"),
        (
            "4:memory:/job",
            "memory/job",
            {"memory.limit_in_bytes": 10**6},
            "memory.usage_in_bytes",
            "total_inactive_file",
        ),
    ],
)
def test_a_containers_memory_limit_counts(groups, entry, folder, limits, used, reclaimable):
    files = limits | {used: 700_000, "memory.stat": f"anon 5\n{reclaimable} 100000"}
    groups(f"3:cpu:/other\n{entry}", {f"{folder}/{name}": text for name, text in files.items()})
    assert 300_000 < machine.spare_memory() < 400_000


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100_000}


@pytest.mark.parametrize(
    ("entry", "files", "count"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/job/step", {"job/cpu.max": "100000 50000", "job/step/cpu.max": "800000 100000"}, 2),
        ("2:cpu,cpuacct:/job", version_1("cpu,cpuacct/job", 400_000), 4),
        ("2:cpuacct,cpu:/seen/from/outside", version_1("cpu", 400_000), 4),
        ("2:cpu:/job", version_1("cpu/job", -1), 64),
        ("2:cpuset:/job", version_1("cpuset/job", 100_000), 64),
    ],
)
def test_a_containers_processor_quota_counts_and_is_read_once(groups, monkeypatch, entry, files, count):
    groups(entry, files)
    assert machine.processors() == count
    monkeypatch.setattr(Path, "read_text", None)
    assert machine.processors() == count


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o400])
def test_a_file_that_is_saved_over_keeps_its_mode_and_is_never_more_open(tmp_path, monkeypatch, mode):
    path, modes, system_open = tmp_path / "sample.json", [], os.open
    path.touch()
    path.chmod(mode)

    def watched_open(*arguments, **keywords):
        descriptor = system_open(*arguments, **keywords)
        modes.append(stat.S_IMODE(os.fstat(descriptor).st_mode))
        return descriptor

    sample = pbs.measure([pbs.pancake([1, 0])])
    monkeypatch.setattr(os, "open", watched_open)
    sample.save(path)
    assert (mode_of(path), modes) == (mode, [0o600])
    assert pbs.load(path).cost.tolist() == [1]


@as_root
def test_it_keeps_its_owner_and_group_or_else_lets_no_other_group_in(tmp_path, monkeypatch):
    (path := tmp_path / "file").touch(0o640)
    os.chown(path, OTHER, OTHER)
    write_atomically(path, "new")
    assert (path.stat().st_uid, path.stat().st_gid, mode_of(path)) == (OTHER, OTHER, 0o640)

    def refuse(*arguments):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    write_atomically(path, "newer")
    assert (path.read_text(), mode_of(path)) == ("newer", 0o600)


@pytest.fixture
def cache_root(tmp_path, monkeypatch):
    monkeypatch.setenv("PBSNUMBA_CACHE", str(tmp_path / "above/cache"))
    assert cache.folder() == tmp_path / "above/cache/kernels"
    return tmp_path / "above/cache"


def is_used(root):
    return cache.entry("kernels", "name").is_relative_to(root)


@pytest.mark.parametrize(("part", "mode"), [("..", 0o777), (".", 0o757), ("kernels", 0o777), ("kernels", 0o1777)])
def test_a_cache_that_anyone_can_write_to_is_not_used(cache_root, recwarn, part, mode):
    (cache_root / part).chmod(mode)
    assert [is_used(cache_root), is_used(cache_root)] == [False, False]
    assert [warning.category for warning in recwarn] == [cache.ExposedWarning]


@as_root
@pytest.mark.parametrize(("owner", "group", "mode"), [(OTHER, -1, 0o755), (OTHER, -1, 0o1777), (-1, OTHER, 0o775)])
def test_nor_is_one_below_a_folder_of_another_user_or_group(cache_root, owner, group, mode):
    os.chown(cache_root.parent, owner, group)
    cache_root.parent.chmod(mode)
    with pytest.warns(cache.ExposedWarning, match="above"):
        assert not is_used(cache_root)


@as_root
def test_another_users_entry_is_removed(cache_root):
    (path := cache_root / "kernels/name").touch(0o644)
    os.chown(path, OTHER, -1)
    assert not cache.entry("kernels", "name").exists()


def test_a_link_is_judged_by_where_it_leads(cache_root, tmp_path):
    (target := tmp_path / "open/file").parent.mkdir()
    target.touch(0o644)
    (cache_root / "kernels/name").symlink_to(target)
    assert cache.entry("kernels", "name").exists()
    target.parent.chmod(0o777)
    assert not cache.entry("kernels", "name").exists()
    assert target.exists()


@pytest.mark.parametrize(
    ("name", "members", "neighbours_group", "is_private"),
    [
        ("ada", [], 1, True),
        ("ada", ["ada"], 1, True),
        ("ada", ["bob"], 1, False),
        ("users", [], 1, False),
        ("ada", [], 0, False),
    ],
)
def test_under_umask_002_a_group_of_one_is_no_danger(monkeypatch, request, name, members, neighbours_group, is_private):
    ada = SimpleNamespace(pw_name="ada", pw_uid=os.geteuid(), pw_gid=os.getegid())
    bob = SimpleNamespace(pw_name="bob", pw_uid=OTHER, pw_gid=os.getegid() + neighbours_group)
    monkeypatch.setattr(pwd, "getpwuid", lambda _: ada)
    monkeypatch.setattr(pwd, "getpwall", lambda: [ada, bob])
    monkeypatch.setattr(grp, "getgrgid", lambda _: SimpleNamespace(gr_name=name, gr_mem=members))
    trust._is_private_group.cache_clear()
    request.addfinalizer(trust._is_private_group.cache_clear)
    modes = {Path("/home/ada/.cache"): 0o775}
    monkeypatch.setattr(
        Path,
        "lstat",
        lambda path: SimpleNamespace(st_uid=ada.pw_uid, st_gid=ada.pw_gid, st_mode=modes.get(path, 0o755)),
    )
    in_open_home = trust.exposure(Path("/home/ada/.cache/pbsnumba"))
    modes[Path("/home/ada")] = 0o700
    in_closed_home = trust.exposure(Path("/home/ada/.cache/pbsnumba"))
    monkeypatch.undo()
    assert (in_open_home is None, in_closed_home) == (is_private, None)
