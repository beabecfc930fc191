"""`pool`, `code` and `dumpclass` on every class that a real program has loaded, after it has run hot."""

import re
import struct
import subprocess
import tempfile
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import jdks, oopscope
from harness.jdks import compiled
from harness.process import Process, java, oopvm

H2 = Path("/usr/share/java/h2.jar")
ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}


@dataclass
class Program:
    name: str
    jar: Path
    glob: str


WITHOUT_A_PROGRAM = (9, 10)  # H2 needs JDK 11, and only JDK 8 has javac in a jar


def program_for(jdk):
    if jdk.version == 8:
        return Program("javac", jdk.home / "lib" / "tools.jar", "com.sun.*")
    return Program("h2", H2, "org.h2.*")


def start(jdk, scratch, *flags, first=()):
    program = program_for(jdk)
    path = ":".join(map(str, (*first, compiled("HotJar"), program.jar)))
    return Process([jdk.tool("java"), "-Xmx256m", "-XX:TieredStopAtLevel=1", *flags, "-cp", path, "HotJar",
                    program.name, scratch])


@pytest.fixture(scope="module")
def hot(jdk, tmp_path_factory):
    with start(jdk, tmp_path_factory.mktemp("scratch")) as jvm:
        yield jvm


def unescape(text):
    """javap's escapes. It drops the spaces at the end of a line."""
    plain = re.sub(r"\\(u[0-9a-f]{4}|.)",
                   lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else ESCAPES.get(m[1], m[1]), text)
    return plain.rstrip(" ")


def pool_parse(text):
    entries = {}
    for index, tag, rest in re.findall(r"^ +#(\d+) = (\w+) *(.*)$", text, re.M):
        operands, value = None, rest
        if tag not in ("Utf8", "Integer", "Float", "Long", "Double"):
            operands, value = re.fullmatch(r"(\S+) +// ?(.*)", rest).groups()
        entries[int(index)] = (tag, operands, unescape(value).lstrip(" "))
    return entries


def method_parse(text):
    """In the form of method_describe."""
    def table(title, pattern):
        found = re.search(rf"^ {{6}}{title}:\n((?: {{7,}}.*\n)*)", text, re.M)
        return re.findall(pattern, found[1], re.M) if found else []

    code = []
    flat = re.sub(r"\{ // .*\n((?: +(?:-?\d+|default): \d+\n)+) +\}",
                  lambda m: ", ".join(arm.strip() for arm in m[1].splitlines()), text)
    for bci, opcode, rest in re.findall(r"^ {5,9}(\d+): ([a-z]\w+) *(.*)$", flat, re.M):
        operands, _, comment = rest.partition("// ")
        code.append((int(bci), opcode, " ".join(operands.split()), unescape(comment)))
    limits = re.search(r"^ {6}stack=(\d+), locals=(\d+)", text, re.M)
    return {
        "access": int(re.search(r"flags: \(0x(\w+)\)", text)[1], 16),
        "limits": tuple(map(int, limits.groups())) if limits else None,
        "code": code,
        "lines": list(dict.fromkeys((int(bci), int(line)) for line, bci in table("LineNumberTable", r"(\d+): (\d+)"))),
        "handlers": table("Exception table", r"(\d+) +(\d+) +(\d+) +(?:Class )?(\S+)"),
        "locals": table("LocalVariableTable", r"(\d+) +(\d+) +(\d+) +(\S+) +(\S+)"),
    }


def class_parse(text):
    name = re.search(r"this_class: #\d+ +// (\S+)", text)[1].replace("/", ".")
    head, _, members = text.partition("\n{\n")
    methods = {}
    for member in re.split(r"^(?=  \S)", members.partition("\n}\n")[0] + "\n", flags=re.M):
        descriptor = re.search(r"^    descriptor: (\(.*)", member, re.M)
        if descriptor:
            called = re.search(r"([^ ]+)\(", member.splitlines()[0])
            method = "<clinit>" if not called else "<init>" if called[1] == name else called[1]
            methods[method, descriptor[1]] = method_parse(member)
    return name, pool_parse(head), methods


JAVAP = {}


def javap(path, names):
    """The pool and methods of each class. One JDK's classes are mostly the next one's too, so they are kept."""
    missing = [name for name in names if (path, name) not in JAVAP]
    if missing:
        tool = jdks.newest().tool("javap")
        files = [f"{name.replace('.', '/')}.class" for name in missing]
        options = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Dstdout.encoding=UTF-8",
                   "-J-Dfile.encoding=UTF-8", "-v", "-p"]
        # By name, javap would take javac's classes from its own JDK. It flushes each line, which is slow in a pipe.
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as listing:
            if path.is_file():
                with zipfile.ZipFile(path) as jar:
                    jar.extractall(scratch, files)
            subprocess.run([tool, *options, *files], cwd=scratch if path.is_file() else path, stdout=listing, check=True)
            listing.seek(0)
            output = listing.read().decode()
        for text in re.split(r"^Classfile ", output, flags=re.M)[1:]:
            name, pool, methods = class_parse(text)
            JAVAP[path, name] = (pool, methods)
    return {name: JAVAP[path, name] for name in names}


def method_describe(method, rows):
    return {
        "access": method["access"],
        "limits": (method["max_stack"], method["max_locals"]) if method["code_size"] else None,
        "code": [(row["bci"], row["opcode"], row["operands"] or "", (row["comment"] or "").rstrip(" "))
                 for row in rows],
        "lines": list(dict.fromkeys((entry["bci"], entry["line"]) for entry in method["lines"])),
        "handlers": [(str(h["from"]), str(h["to"]), str(h["target"]), h["type"] or "any") for h in method["handlers"]],
        "locals": [tuple(str(local[key]) for key in ("start", "length", "slot", "name", "descriptor"))
                   for local in method["locals"]],
    }


def from_files(process, glob):
    return [row["class"] for row in oopscope.rows("classes", process, glob)
            if row["kind"] != "array" and "$$Lambda" not in row["class"]]


def assert_agrees_with_javap(process, glob, path):
    expected = javap(path, from_files(process, glob))
    pools, instructions, methods = defaultdict(dict), defaultdict(list), defaultdict(dict)
    for row in oopscope.rows("pool", process, glob):
        pools[row["class"]][row["index"]] = (row["tag"], row["operands"], row["value"].strip(" "))
    code = oopscope.result("code", process, glob)
    for row in code["rows"]:
        instructions[row["method_address"]].append(row)
    extended = {method["class"] for method in code["methods"] if method["overpass"]}
    for method in code["methods"]:
        if not method["overpass"]:
            methods[method["class"]][method["method"], method["descriptor"]] = method_describe(
                method, instructions[method["method_address"]])
    for name, (pool, declared) in expected.items():
        # The VM appends to the pool of a class for which it makes up methods.
        assert ({index: pools[name][index] for index in pool} if name in extended else pools[name]) == pool, name
        assert methods[name].keys() == declared.keys(), name
        for key, method in declared.items():
            assert methods[name][key] == method, (name, key)
    return len(expected)


@pytest.mark.jdks(*jdks.LONG_TERM, without=WITHOUT_A_PROGRAM)
def test_pool_and_code_agree_with_javap(jdk, hot):
    program = program_for(jdk)
    assert assert_agrees_with_javap(hot, program.glob, program.jar) > 400


def test_every_kind_of_operand_agrees_with_javap(jdk):
    with java(jdk, "Metadata") as jvm:
        assert assert_agrees_with_javap(jvm, "Metadata*", compiled("Metadata")) == 7


def test_oopvm_agrees_with_javap_and_gives_back_its_class_files(tmp_path):
    with oopvm("Metadata") as vm:
        assert assert_agrees_with_javap(vm, "Metadata*", compiled("Metadata")) == 7
        oopscope.text("dumpclass", vm, "Metadata$Circle", tmp_path)
    name = "Metadata$Circle.class"
    assert (tmp_path / name).read_bytes() == (compiled("Metadata") / name).read_bytes()


class ClassFile:
    """All that a class file says, in no order, without the attributes that the VM drops."""

    DROPPED = re.compile(r"Deprecated|Synthetic|RuntimeInvisible.*")
    CONSTANT_BYTES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4}

    def __init__(self, data):
        self.data, self.at = data, 0
        version = self.take(8)
        self.constants = [None]
        count = self.u2()
        while len(self.constants) < count:
            tag = self.take(1)[0]
            self.constants.append((tag, self.take(self.u2() if tag == 1 else self.CONSTANT_BYTES[tag])))
            self.constants += [None] * (tag in (5, 6))
        head = self.take(6) + self.take(2 * self.u2())
        fields = [(self.take(6), self.attributes()) for _ in range(self.u2())]
        methods = dict((self.take(6), self.attributes()) for _ in range(self.u2()))
        self.content = (version, head, fields, methods, self.attributes())
        assert self.at == len(data)

    def take(self, count):
        self.at += count
        return self.data[self.at - count:self.at]

    def u2(self):
        return int.from_bytes(self.take(2), "big")

    def attributes(self):
        found = {}
        for _ in range(self.u2()):
            name, size = self.constants[self.u2()][1].decode(), struct.unpack(">I", self.take(4))[0]
            if name == "Code":
                value = (self.take(4), self.take(struct.unpack(">I", self.take(4))[0]), self.take(8 * self.u2()),
                         self.attributes())
            elif name == "Record":
                value = [(self.take(4), self.attributes()) for _ in range(self.u2())]
            elif name in ("LineNumberTable", "LocalVariableTypeTable"):
                value = {self.take(4 if name == "LineNumberTable" else 10) for _ in range(self.u2())}
            else:
                value = self.take(size)
            if not self.DROPPED.fullmatch(name) and value not in (set(), b"\0\0"):
                found[name] = value
        return found


def assert_same_class(dumped, original, name):
    ours, theirs = ClassFile(dumped), ClassFile(original)
    assert ours.constants[:len(theirs.constants)] == theirs.constants, name
    assert ours.content == theirs.content, name


def assert_all_link(jdk, names, scratch, *flags):
    (scratch / "names").write_text("\n".join(names))
    with Process([jdk.tool("java"), "-Xverify:all", *flags, "LinkAll", scratch / "names"]) as jvm:
        assert jvm.facts == {"linked": str(len(names))}


@pytest.mark.jdks(*jdks.LONG_TERM, without=WITHOUT_A_PROGRAM)
def test_dumped_classes_equal_their_files_and_behave_the_same(jdk, hot, tmp_path):
    program = program_for(jdk)
    oopscope.text("dumpclass", hot, program.glob, tmp_path / "classes")
    with zipfile.ZipFile(program.jar) as jar:
        for name in from_files(hot, program.glob):
            file = name.replace(".", "/") + ".class"
            assert_same_class((tmp_path / "classes" / file).read_bytes(), jar.read(file), name)
    with start(jdk, tmp_path, "-Xverify:all", first=[tmp_path / "classes"]) as again:
        assert again.facts["answer"] == hot.facts["answer"] != ""


@pytest.mark.jdks(8, 21, without=WITHOUT_A_PROGRAM)
def test_stack_maps_are_inferred_where_the_vm_has_dropped_them(jdk, tmp_path):
    program = program_for(jdk)
    with start(jdk, tmp_path, "-Xverify:none") as unverified:
        names = from_files(unverified, program.glob)
        oopscope.text("dumpclass", unverified, program.glob, tmp_path / "classes")
    assert_all_link(jdk, names, tmp_path, "-cp", f"{tmp_path / 'classes'}:{compiled('LinkAll')}:{program.jar}")


@pytest.mark.jdks(11, 25)
def test_the_jdks_own_classes_verify(jdk, hot, tmp_path):
    names = []
    for glob in ("java.util.concurrent.*", "java.io.*", "java.time.*", "java.math.*", "java.util.regex.*"):
        names += from_files(hot, glob)
        oopscope.text("dumpclass", hot, glob, tmp_path / "base")
    assert_all_link(jdk, names, tmp_path, f"--patch-module=java.base={tmp_path / 'base'}", "-cp", compiled("LinkAll"))


@pytest.mark.jdks(17, 21, 25)
def test_records_nests_annotations_and_generated_classes_are_dumped(jdk, tmp_path):
    originals = compiled("jdk17/Attributes")
    with java(jdk, "jdk17/Attributes") as jvm:
        files = [Path(row["file"]) for row in oopscope.rows("dumpclass", jvm, "Attributes*", tmp_path)
                 if row["loader"] == "app"]
        oopscope.text("dumpclass", jvm, jvm.facts["proxy"], tmp_path)
    lambdas = [file.stem for file in files if "$$Lambda" in file.name]
    assert len(lambdas) == 2 and len(files) == 2 + len(list(originals.glob("Attributes*.class")))
    for original in originals.glob("Attributes*.class"):
        assert_same_class((tmp_path / original.name).read_bytes(), original.read_bytes(), original.name)
    assert_all_link(jdk, [*lambdas, jvm.facts["proxy"]], tmp_path, "-cp", f"{tmp_path}:{compiled('LinkAll')}")
    with Process([jdk.tool("java"), "-Xverify:all", "-cp", f"{tmp_path}:{compiled('LinkAll')}", "Attributes"]) as again:
        assert again.facts["answer"] == jvm.facts["answer"]
