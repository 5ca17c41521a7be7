"""Loads what cotangent's toStableHLO wrote as a JAX function, which jax.jit can shard over devices and processes."""

import re
from pathlib import Path

import jax
import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

_KINDS = {"f": "float", "bf": "bfloat", "i": "int", "ui": "uint"}
_OTHERS = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128"}


def _leaves(types, attributes):
    """The path and the abstract value of each argument or result."""
    leaves = []
    for tensor, named in zip(map(ir.RankedTensorType, types), attributes):
        element = str(tensor.element_type)
        dtype = _OTHERS.get(element) or re.sub(r"\D+", lambda kind: _KINDS[kind[0]], element)
        path = ir.StringAttr(ir.DictAttr(named)["cotangent.path"]).value
        leaves.append((path, jax.core.ShapedArray(tensor.shape, jax.numpy.dtype(dtype))))
    return leaves


def _show(shape, dtype):
    return f"{np.dtype(dtype).name}{list(shape)}"


class Function:
    """Takes the leaves of the arguments, in the order of `inputs`, and gives a tuple in the order of `outputs`."""

    def __init__(self, text, name="main"):
        with mlir.make_ir_context():
            try:
                main = ir.SymbolTable(ir.Module.parse(text).operation)["main"]
                inputs, outputs = (
                    _leaves(types, main.attributes[key] if types else [])
                    for types, key in ((main.type.inputs, "arg_attrs"), (main.type.results, "res_attrs"))
                )
            except (ir.MLIRError, KeyError) as error:
                raise ValueError(f"{name}: this is not a complete module from toStableHLO; export it again") from error
        self.name = name
        #: From each leaf's path, such as "args[0].w", to its shape and dtype.
        self.inputs, self.outputs = dict(inputs), dict(outputs)
        takes, gives = tuple(self.inputs.values()), tuple(self.outputs.values())
        for path, aval in inputs + outputs:
            if jax.dtypes.canonicalize_dtype(aval.dtype) != aval.dtype:
                raise TypeError(
                    f"{name}: {path} is {aval.dtype}, which JAX would narrow; set jax_enable_x64, "
                    "or export with a float32 array there (a plain number is a float64)"
                )
        version = stablehlo.get_version_from_compatibility_requirement(stablehlo.StablehloCompatibilityRequirement.WEEK_4)
        self._exported = jax.export.Exported(
            fun_name=name,
            in_tree=jax.tree.structure((takes, {})),
            in_avals=takes,
            out_tree=jax.tree.structure(gives),
            out_avals=gives,
            _has_named_shardings=True,
            _in_named_shardings=(None,) * len(takes),
            _out_named_shardings=(None,) * len(gives),
            in_shardings_hlo=(None,) * len(takes),
            out_shardings_hlo=(None,) * len(gives),
            nr_devices=1,
            platforms=(jax.export.default_export_platform(),),
            ordered_effects=(),
            unordered_effects=(),
            disabled_safety_checks=(),
            mlir_module_serialized=stablehlo.serialize_portable_artifact_str(text, version),
            calling_convention_version=jax.export.maximum_supported_calling_convention_version,
            module_kept_var_idx=tuple(range(len(takes))),
            uses_global_constants=False,
            _get_vjp=None,
        )

    def __call__(self, *leaves):
        if len(leaves) != len(self.inputs):
            raise TypeError(f"{self.name}: takes {len(self.inputs)} arrays ({', '.join(self.inputs)}), got {len(leaves)}")
        arrays = [leaf if hasattr(leaf, "dtype") else np.asarray(leaf) for leaf in leaves]
        for (path, aval), x in zip(self.inputs.items(), arrays):
            if (x.shape, x.dtype) != (aval.shape, aval.dtype):
                wanted, found = _show(aval.shape, aval.dtype), _show(x.shape, x.dtype)
                raise TypeError(f"{self.name}: {path} should be {wanted}, but is {found}")
        return self._exported.call(*arrays)


def load(path):
    """The function in a file of StableHLO text."""
    return Function(Path(path).read_text(encoding="utf-8-sig"), Path(path).stem)
