"""The limit on open files, which many agents soon reach where it is the usual 1,024."""

import sys

from gda.errors import InputError


def allow_open_files(needed: int, purpose: str) -> None:
    """Raise this process's own limit if it must be, or refuse before anything has started."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    except (ValueError, OSError):
        limit = soft if hard == resource.RLIM_INFINITY else hard
        raise InputError(
            f"{purpose} may need {needed:,} open files, and the limit is {limit:,}; "
            "raise it with `ulimit -n`, or with LimitNOFILE in a systemd unit"
        ) from None
