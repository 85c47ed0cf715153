import ast
import subprocess
import sys

import pytest
import torch

from bev_plugins.registry import MODELS
from tests.helpers import CHECKOUT

LAYERS = [
    *("errors", "limits", "files", "tables", "images", "frames", "geometry", "scene", "upstream", "registry"),
    *("structures", "synthetic", "datasets", "models", "tracking", "evaluation", "visualization", "engine"),
    *("parts", "inference", "labelling", "apis", "benchmark", "cli", "__init__"),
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
            if layer in ("geometry", "scene", "synthetic"):
                assert module[0] not in ("torch", "mmengine", "mmcv", "mmdet"), path


def test_help_and_evaluate_do_not_import_torch(tmp_path):
    (tmp_path / "gt.txt").write_text("0 1 1")
    program = "import sys, bev_plugins.cli as c; c.main(['evaluate', 'gt.txt', 'gt.txt']); "
    program += "exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_upstream_models_still_run_and_absent_ops_say_so():
    from mmcv.ops import nms

    stages = MODELS.build(dict(type="ResNet", depth=18))(torch.zeros(2, 3, 32, 32))
    assert [stage.shape[1] for stage in stages] == [64, 128, 256, 512]
    with pytest.raises(RuntimeError, match="needs compiled mmcv"):
        nms(torch.zeros(1, 4), torch.ones(1), 0.5)
