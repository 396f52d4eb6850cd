"""Comparing JSON documents, of which the later may have more keys."""


def leaves(tree, place=()):
    """Every value of a JSON document, by the keys and positions that lead to it."""
    if not tree or not isinstance(tree, dict | list):
        return {place: tree}
    branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {at: leaf for key, branch in branches for at, leaf in leaves(branch, (*place, key)).items()}


def lost(earlier, later):
    """The values of the earlier document that the later one lacks or has changed."""
    kept = leaves(later)
    return {at: leaf for at, leaf in leaves(earlier).items() if at not in kept or kept[at] != leaf}
