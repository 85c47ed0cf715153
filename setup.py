from pathlib import Path

from setuptools import find_packages, setup

CONFIG_PACKAGES = {
    "bev_plugins.configs": "configs",
    "bev_plugins.configs._base_": "configs/_base_",
    "bev_plugins.configs.ablations": "configs/ablations",
}
REQUIREMENTS = Path(__file__).with_name("requirements.txt").read_text(encoding="utf-8").splitlines()
ONNX = ["onnx>=1.24,<2", "onnxscript>=0.7,<1", "onnxruntime>=1.32,<2"]
TIMM = ["timm>=1.1,<2", "torchvision"]  # torch fixes the last

setup(
    name="bev-plugins",
    version="0.5.0",
    description="People's positions on the ground from calibrated cameras, as MMDetection parts",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.14",
    packages=find_packages(include=["bev_plugins*"]) + list(CONFIG_PACKAGES),
    package_dir=CONFIG_PACKAGES,
    package_data={"bev_plugins.datasets": ["rigs.json"]},
    install_requires=["mmcv-lite==2.1.0", *(line for line in REQUIREMENTS if not line.startswith("#"))],
    extras_require={
        "onnx": ONNX,
        "timm": TIMM,
        "transformers": ["transformers>=5.27,<6", *TIMM],
        "dev": [*ONNX, "mypy", "pytest", "pytest-xdist", "ruff", "trustme", "types-psutil", "types-PyYAML"],
    },
    entry_points={"console_scripts": ["bev-plugins = bev_plugins.cli:main"]},
)
