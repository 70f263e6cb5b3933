"""Whether another user of this machine could have put a file there, or changed it. The administrator is trusted."""

import contextlib
import os
import stat
from functools import cache
from pathlib import Path

_ADMINISTRATOR = 0


def exposure(path: Path) -> str | None:
    """Say how another user could change what is at a resolved path, if one could. Missing parts do not count."""
    if os.name != "posix":  # Windows has no modes, and keeps a user's folders private
        return None
    is_hidden = False  # inside a folder that only its owner can enter
    for part in (*reversed(path.parents), path):
        try:
            status = part.lstat()
        except OSError:
            break
        if status.st_uid not in (os.geteuid(), _ADMINISTRATOR):
            return f"{part} belongs to another user"
        is_sticky_parent = part != path and status.st_mode & stat.S_ISVTX  # there, none can replace another's file
        if not is_sticky_parent and _others_may_write(part, status, is_hidden):
            return f"other users can write to {part}"
        is_hidden = is_hidden or not status.st_mode & (stat.S_IXGRP | stat.S_IXOTH)
    return None


def _others_may_write(path: Path, status: os.stat_result, is_hidden: bool) -> bool:
    if status.st_mode & stat.S_IWOTH:
        return True
    if not status.st_mode & stat.S_IWGRP:
        return False
    # Under umask 002, the user's own group may write to all that the user makes.
    if status.st_gid != os.getegid():
        return True
    return not is_hidden and (_has_access_list(path) or not _is_private_group(status.st_gid))


def _has_access_list(path: Path) -> bool:
    """With one, the group's bits stand for any users that it names."""
    with contextlib.suppress(OSError, AttributeError):  # only Linux has them, and not on every file system
        return "system.posix_acl_access" in os.listxattr(path)
    return False


@cache
def _is_private_group(number: int) -> bool:
    """Whether this user is its only member, as on systems that give each user a group of the same name."""
    import grp
    import pwd

    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(number)
    except KeyError:
        return False
    if group.gr_name != user.pw_name or set(group.gr_mem) - {user.pw_name}:
        return False
    return all(other.pw_uid == user.pw_uid for other in pwd.getpwall() if other.pw_gid == number)
