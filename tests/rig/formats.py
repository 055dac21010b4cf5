"""Comparing a reply with the one that an earlier release gave."""


def differences(now, then, path):
    """Later versions may say more, but nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            yield from differences(now.get(key, "absent"), then[key], f"{path} {key}")
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for index, pair in enumerate(zip(now, then)):
            yield from differences(*pair, f"{path} {index}")
    elif now != then:
        yield path, now
