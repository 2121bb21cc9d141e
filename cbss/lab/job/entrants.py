"""The separators of a sweep, checked and named."""

from collections.abc import Mapping
from typing import Any

from . import contenders
from .contenders import Oracle, is_adaptive


def _checked(separator: Any) -> Any:
    if getattr(separator, "__name__", None) == "match_correlations":
        from ...matching.published import PublishedMatching

        return PublishedMatching()
    if isinstance(separator, type) or not (hasattr(separator, "fit") or type(separator) is Oracle):
        raise TypeError(
            "sweep takes separators, such as cbss.NS(), oracles, and estimators with fit and "
            "components_; or a list of them"
        )
    return contenders.with_settings(separator)


def named(separators: Any) -> dict[str, Any]:
    """Unfitted copies, by the names that the result gives them."""
    if isinstance(separators, Mapping):
        found = {str(name): _checked(separator) for name, separator in separators.items()}
    else:
        given = list(
            map(_checked, separators if isinstance(separators, list | tuple) else [separators])
        )
        names = list(map(contenders.name_of, given))
        found = {}
        for k, (name, separator) in enumerate(zip(names, given), 1):
            mark = (
                separator.kind if type(separator) is Oracle and given.count(separator) == 1 else k
            )
            found[f"{name} {mark}" if names.count(name) > 1 else name] = separator
    return found or {"": _checked(None)}


def setting_names(separator: Any) -> list[str]:
    return (
        separator.setting_names()
        if is_adaptive(separator)
        else [*contenders.settings_of(separator)]
    )
