"""Finding a user's module, the files beside it that it imports, and the packages that it needs."""

import ast
import importlib.util
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

OWN_PACKAGES = ("fsr_core", "study", "dashboards")


def root_of(module: str, folder: Path) -> Path:
    """The folder from which `module` is imported: the user's own, or where it is installed."""
    top = module.partition(".")[0]
    if top in OWN_PACKAGES:
        raise ImportError(f"{top} is the name of one of fsr's own packages; rename your file")
    if _file_of(module, folder):
        return folder
    installed = importlib.util.find_spec(top)
    if not (installed and installed.origin and installed.origin.endswith(".py")):
        path = module.replace(".", "/")
        raise ImportError(f"there is no {path}.py in {folder}; method_folder=FOLDER says where it is")
    return Path(installed.origin).parents[1 if installed.submodule_search_locations else 0]


def _file_of(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


def read_sources(module: str, root: Path, *, siblings: bool) -> tuple[dict[str, tuple[str, bytes]], set[str]]:
    """The path and text of each module by name, and the top-level names of all other imports.

    With `siblings`, modules of other packages in `root` count as the user's too.
    """
    found: dict[str, tuple[str, bytes]] = {}
    others, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if name in found or top in (*OWN_PACKAGES, *sys.builtin_module_names, ""):
            continue
        waiting.append(parent)
        if (siblings or top == module.partition(".")[0]) and (file := _file_of(name, root)):
            found[name] = file.relative_to(root).as_posix(), file.read_bytes()
            waiting += _imports(found[name][1], file, name if file.stem == "__init__" else parent)
        else:
            others.add(top)
    own = {name.partition(".")[0] for name in found}
    return dict(sorted(found.items())), others - own - sys.stdlib_module_names


def _imports(text: bytes, file: Path, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(text, file)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def package_versions(imports: set[str]) -> dict[str, str]:
    """The installed packages that give these top-level modules."""
    imports = imports - {"numpy"}  # always recorded, and the usual only import: looking takes a while
    packages = metadata.packages_distributions() if imports else {}
    names = {name for module in imports for name in packages.get(module, ())}
    return {name: metadata.version(name) for name in sorted(names)}
