"""What an uploaded agent can import."""

import platform
from functools import cache
from importlib.metadata import distributions, packages_distributions

from server.sandbox.support import SandboxOptions
from server.wire.submissions import Libraries, Library


@cache
def installed_libraries(options: SandboxOptions) -> Libraries:
    modules = {name.partition(".")[0] for name in ("numpy", *options.libraries, *options.preload)}
    trusted = {name for module, names in packages_distributions().items() if module in modules for name in names}
    versions = {each.name: each.version for each in distributions() if each.name}
    found = [Library(name=name, version=version, trusted=name in trusted) for name, version in versions.items()]
    found.sort(key=lambda each: (not each.trusted, each.name.lower()))
    return Libraries(python=platform.python_version(), libraries=found)
