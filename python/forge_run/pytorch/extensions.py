"""The hook for torch.utils.cpp_extension, which makes forge-cc its CUDA compiler."""

# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ..installation import TOOLKIT
from . import rocm


def extend(module: Any, name: str, first: Callable[[list[str]], list[str]]) -> None:
    """Puts more in front of the list that a function returns."""
    original = getattr(module, name)

    def extended(*arguments: Any, **named: Any) -> list[str]:
        result = original(*arguments, **named)
        return [*first(result), *result]

    setattr(module, name, extended)


@contextmanager
def importing(cpp_extension: Any) -> Iterator[None]:
    yield
    cpp_extension.CUDA_HOME = str(TOOLKIT)
    # It compares nvcc's release with PyTorch's, and with the host compiler's.
    cpp_extension._check_cuda_version = lambda *_: None
    # conda's PyTorch looks for CUDA's headers only in its environment.
    extend(cpp_extension, "include_paths", lambda _: [str(TOOLKIT / "include")])
    if torch.version.hip is None:
        return
    # It then builds as for CUDA, and skips hipify.
    cpp_extension.IS_HIP_EXTENSION = False
    extend(cpp_extension, "include_paths", rocm.include_folders)
    extend(cpp_extension, "library_paths", lambda _: [rocm.library_folder()])
    extend(cpp_extension, "_prepare_ldflags", lambda _: [rocm.library_flag()])
