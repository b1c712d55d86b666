"""Running Clus as a peer. It needs Java, and CLUS_JAR set to its jar, which `make clus` installs."""

import os
import shutil

OPENS = [word for package in ("util", "lang") for word in ("--add-opens", f"java.base/java.{package}=ALL-UNNAMED")]
W0 = 0.75  # the default of our `w0`: a class's weight as a share of its parents'


def available():
    return bool(os.environ.get("CLUS_JAR") and shutil.which("java"))


def command(folder, switches, **sections):
    """Write run.s into the folder, and return the command that runs it from there."""
    lines = [
        line
        for name, keys in sections.items()
        for line in (f"[{name}]", *(f"{key} = {each}" for key, each in keys.items()))
    ]
    (folder / "run.s").write_text("\n".join(lines) + "\n")
    return ["java", *OPENS, "-Xmx16g", "-jar", os.path.abspath(os.environ["CLUS_JAR"]), *switches, "run.s"]  # noqa: PTH100


def hierarchy(form):
    return {"Type": form, "HSeparator": "/", "WType": "ExpAvgParentWeight", "WParam": W0}
