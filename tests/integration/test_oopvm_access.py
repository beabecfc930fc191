"""Classes that lost their right to a supertype or a member after they were compiled. `java` is the reference."""

import re
import subprocess

import pytest
from harness import OOPVM

pytestmark = pytest.mark.jdks(17)

LIBRARY = "package lib; public class Base { %s Base() {} %s int size; %s int count() { return 1; } public Base(int i) {} }"
OPEN = LIBRARY % ("public", "public", "public")
GUARDED = LIBRARY % ("protected", "protected", "protected")

# The superclass as it has become, what its subclass does, and the error.
CASES = {
    "own-members": (GUARDED, "new User().size = new User().count(); new int[1].clone();", None),
    "foreign-field": (GUARDED, "new Base(0).size = 1;", "VerifyError"),
    "foreign-method": (GUARDED, "new Base(0).count();", "VerifyError"),
    "constructor": (GUARDED, "new Base();", "VerifyError"),
    "sibling": (GUARDED, "new Sibling().count();", "IllegalAccessError"),
    "sealed": ("package lib; public sealed class Base {} final class Only extends Base {}", "",
               "IncompatibleClassChangeError"),
}


def compile_all(jdk, folder, sources):
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run([jdk.tool("javac"), "-J-XX:TieredStopAtLevel=1", *sources], cwd=folder, check=True)


def outcome(vm, folder, main):
    done = subprocess.run([vm, "-cp", folder, main], capture_output=True, encoding="utf-8")
    named = re.search(r"java\.lang\.(\w+Error)", done.stderr)
    return done.returncode, named and named[1]


def test_protected_members_and_sealed_classes(jdk, tmp_path):
    users, changes = {}, {}
    for number, (changed, body, _) in enumerate(CASES.values()):
        users[f"lib{number}/Base.java"] = OPEN.replace("lib", f"lib{number}")
        changes[f"lib{number}/Base.java"] = changed.replace("lib", f"lib{number}")
        users[f"app{number}/Main.java"] = (
            f"package app{number}; import lib{number}.Base; class Sibling extends Base {{}} "
            f"class User extends Base {{ static void run() {{ {body} }} }} "
            "public class Main { public static void main(String[] a) { User.run(); } }")
    compile_all(jdk, tmp_path, users)
    compile_all(jdk, tmp_path, changes)
    for number, (name, (_, _, error)) in enumerate(CASES.items()):
        expected = (1 if error else 0, error)
        assert [outcome(vm, tmp_path, f"app{number}.Main") for vm in (jdk.tool("java"), OOPVM)] == [expected] * 2, name


def test_a_nest_host_must_confirm_its_member(jdk, tmp_path):
    compile_all(jdk, tmp_path, {"Host.java": "class Host { private static int secret; static class Member { "
                                             "public static void main(String[] a) { secret++; } } }"})
    assert outcome(OOPVM, tmp_path, "Host$Member") == (0, None)
    compile_all(jdk, tmp_path, {"Host.java": "class Host { private static int secret; }"})
    assert outcome(OOPVM, tmp_path, "Host$Member") == (1, "IllegalAccessError")
    assert outcome(jdk.tool("java"), tmp_path, "Host$Member")[0] == 1
