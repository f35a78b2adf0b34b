"""What the verbs specification has a NIC answer to tests/support/verbs_misuse.cpp."""
MISUSE = {
    "remote write without local write": "refused",
    "unmapped memory": "refused",
    "domain in use": "refused",
    "completion queue in use": "refused",
    "reset to rtr": "refused",
    "init without port": "refused",
    "init": "taken",
    "send before rts": "refused",
    "rtr without mtu": "refused",
    "receives beyond the queue": "refused",
    "write": "success",
    "wrong local key": "local protection error",
    "beyond the local region": "local protection error",
    "wrong remote key": "remote access error",
    "beyond the remote region": "remote access error",
    "too much inline": "refused",
    "send with no receive": "RNR retry counter exceeded",
    "key of another domain": "remote access error",
    "after an error": "Work Request Flushed Error",
    "receive too small": "remote invalid request error",
    "inline needs no key": "success",
    "inline data": "as posted",
    "sends beyond the queue": "refused",
    "peer gone": "transport retry counter exceeded"}

# Where Soft-RoCE departs from it. It still fails each request.
SOFT_ROCE = {"wrong local key": "Work Request Flushed Error",
             "beyond the local region": "Work Request Flushed Error",
             "receive too small": "remote operation error"}


def answers_of(output):
    return dict(line.split(": ") for line in output.splitlines())
