import ast
import subprocess
import sys

import pytest
import torch

from bev_plugins.registry import MODELS
from tests.helpers import CHECKOUT

LAYERS = [
    *("errors", "limits", "memory", "files", "tables", "pickles", "images", "frames", "geometry"),
    *("people", "footage", "scene"),
    *("tracking", "analysis", "upstream", "registry", "structures", "datasets", "models"),
    *("evaluation", "synthetic", "visualization"),
    *("engine", "parts", "locating", "health", "pipeline", "outputs"),
    *(
        "inferencer",
        "predicting",
        "labelling",
        "checking",
        "inspection",
        "demo",
        "benchmark",
        "cli",
        "__init__",
    ),
]


def imported_modules(path):
    package = path.relative_to(CHECKOUT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = list(package[: len(package) - node.level + 1]) if node.level else []
            yield from (base + (node.module.split(".") if node.module else []) + [a.name] for a in node.names)


def test_each_layer_imports_only_from_those_above_it():
    for path in (CHECKOUT / "bev_plugins").rglob("*.py"):
        layer = path.relative_to(CHECKOUT).parts[1].removesuffix(".py")
        for module in imported_modules(path):
            if module[0] == "bev_plugins":
                assert LAYERS.index(module[1]) <= LAYERS.index(layer), f"{path} imports {module}"
            if layer in (*LAYERS[: LAYERS.index("upstream")], "synthetic", "pipeline", "outputs"):
                assert module[0] not in ("torch", "mmengine", "mmcv", "mmdet"), path


def patches(source):
    """The lines that set an attribute of something imported, or put a function in an attribute's place."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    for node in nodes:
        match node:
            case ast.Attribute(ctx=ast.Store()) if ast.unparse(node).partition(".")[0] in imported:
                yield node.lineno
            case ast.Call(func=ast.Name("setattr")) | ast.Subscript(
                ast.Call(ast.Name("vars")), ctx=ast.Store()
            ):
                yield node.lineno
            case ast.Assign([ast.Attribute(owner)], value) if ast.unparse(owner) != "self" and (
                isinstance(value, ast.Lambda) or ast.unparse(value) in functions
            ):
                yield node.lineno


@pytest.mark.parametrize(
    "patch", ["torch.cuda.x = 1", "setattr(a, 'x', 1)", "vars(a)['x'] = 1", "a.b.x = lambda: 1", "a.x = f"]
)
def test_a_patch_is_told_from_an_ordinary_assignment(patch):
    assert list(patches(f"import torch\ndef f(): a.x = self.y = 1\n{patch}")) == [3]


def test_nothing_is_mocked_and_only_upstream_patches():
    for path in (CHECKOUT / "bev_plugins").rglob("*.py"):
        assert not {"unittest", "mock"} & {module[0] for module in imported_modules(path)}, path
        if path.name != "upstream.py":
            assert not list(patches(path.read_text())), path


def test_help_and_evaluate_do_not_import_torch(tmp_path):
    (tmp_path / "gt.txt").write_text("0 1 1")
    program = "import sys, bev_plugins.cli as c; assert c.main(['evaluate', 'gt.txt', 'gt.txt']) == 0; "
    program += "assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_upstream_models_still_run_and_absent_ops_say_so():
    from mmcv.ops import nms

    stages = MODELS.build(dict(type="ResNet", depth=18))(torch.zeros(2, 3, 32, 32))
    assert [stage.shape[1] for stage in stages] == [64, 128, 256, 512]
    with pytest.raises(RuntimeError, match="needs compiled mmcv"):
        nms(torch.zeros(1, 4), torch.ones(1), 0.5)


def test_importing_parts_alone_registers_every_part():
    modules = [
        ".".join(path.relative_to(CHECKOUT).with_suffix("").parts)
        for path in (CHECKOUT / "bev_plugins").rglob("*.py")
        if ".register_module()" in path.read_text()
    ]
    program = f"import sys, bev_plugins.parts; assert not (lost := set({modules}) - set(sys.modules)), lost"
    subprocess.run([sys.executable, "-c", program], check=True)
