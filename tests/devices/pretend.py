"""A pretend accelerator that computes on the CPU and keeps CUDA's rule against mixing devices.

Like Apple's GPUs, it has no float64 and cannot draw 64 random bits. It uses an experimental torch interface and
changes the process, so it needs a process of its own. It does not cover a real device's autocast, kernels or
collectives.
"""

import sys
from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend


class Backend(_DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.half]


_setup_privateuseone_for_python_backend("pretend", Backend())
DEVICE, aten = torch.device("pretend", 0), torch.ops.aten
INDEXING = {aten.index.Tensor, aten.index_put_.default, aten.index_put.default, aten._index_put_impl_.default}
operations = Counter()  # on the device, by the module of the package that asked for them
STALLING = {"_local_scalar_dense", "item", "is_nonzero", "nonzero", "_unique2", "masked_select", "equal"}
stalls = Counter()  # where the host would wait for a real device


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        layout = {"strides": host.stride(), "storage_offset": host.storage_offset(), "dtype": host.dtype}
        if host.dtype == torch.float64:
            raise TypeError(f"float64 is used on the device at {place()}")
        self = torch.Tensor._make_wrapper_subclass(cls, host.shape, device=DEVICE, **layout)
        self.host = host
        return self

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return run(func, args, kwargs or {})

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"OnDevice({self.host})"

    def __reduce_ex__(self, protocol):
        return self.host.detach().__reduce_ex__(protocol)


class Pretending(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return run(func, args, kwargs or {})


def place() -> str:
    frame = sys._getframe()
    while frame and "hf_vpummt/" not in frame.f_code.co_filename:
        frame = frame.f_back
    return f"{frame.f_code.co_filename.split('hf_vpummt/')[-1]}:{frame.f_lineno}" if frame else "elsewhere"


def run(func, args, kwargs):
    if func.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd):
        with Pretending():
            result = func.decompose(*args, **kwargs)
        if result is not NotImplemented:
            return result
    leaves, name, target = tree_leaves((args, kwargs)), func._opname, kwargs.get("device")
    reads_device = any(isinstance(leaf, OnDevice) for leaf in leaves)
    writes_device = reads_device if target is None else torch.device(target).type == DEVICE.type
    if not reads_device and not writes_device:
        return func(*args, **kwargs)
    if name == "_pack_padded_sequence":  # On any device, its lengths and its batch sizes are on the CPU.
        data, batch_sizes = func(args[0].host, *args[1:])
        return OnDevice(data), batch_sizes
    if name not in ("copy_", "_to_copy"):
        checked = [args[0], *args[2:]] if func in INDEXING and isinstance(args[0], OnDevice) else leaves
        if reads_device and any(torch.is_tensor(x) and not isinstance(x, OnDevice) and x.dim() for x in checked):
            raise RuntimeError(f"{func} mixes devices at {place()}")
        if any(isinstance(leaf, torch.Generator) for leaf in leaves):
            raise RuntimeError(f"a CPU generator is used on the device at {place()}")
    if name == "random_" and args[1:] == (-(2**63), None):
        raise RuntimeError(f"the whole range of int64 is drawn on the device at {place()}")
    operations[place().partition(":")[0]] += 1

    if name in STALLING or not writes_device:
        stalls[place()] += 1

    wrappers = {id(leaf.host): leaf for leaf in leaves if isinstance(leaf, OnDevice)}
    host_args, host_kwargs = tree_map(lambda x: x.host if isinstance(x, OnDevice) else x, (args, kwargs))
    result = func(*host_args, **host_kwargs | ({} if target is None else {"device": torch.device("cpu")}))
    if func._schema.is_mutable:
        if torch.Tag.inplace_view in func.tags:
            return return_and_correct_aliasing(func, args, kwargs, args[0])
        return tree_map(lambda x: wrappers.get(id(x), x), result)
    if not writes_device:
        return result
    with torch.inference_mode(torch.is_inference_mode_enabled() and not (func.is_view and not args[0].is_inference())):
        return tree_map(lambda x: OnDevice(x) if torch.is_tensor(x) else x, result)


@torch.library.impl("aten::_thnn_fused_gru_cell", "CPU")
def gru_cell(input_gates, hidden_gates, hidden, input_bias=None, hidden_bias=None):
    """Torch has this kernel and the next only for real devices."""
    inputs, states = (input_gates + input_bias).chunk(3, 1), (hidden_gates + hidden_bias).chunk(3, 1)
    reset, update = (inputs[0] + states[0]).sigmoid(), (inputs[1] + states[1]).sigmoid()
    new = (inputs[2] + reset * states[2]).tanh()
    return new.lerp(hidden, update), torch.cat([reset, update, new, hidden, states[2]], 1)


@torch.library.impl("aten::_thnn_fused_gru_cell_backward", "CPU")
def gru_cell_backward(gradient, workspace, has_bias):
    reset, update, new, hidden, state = workspace.chunk(5, 1)
    of_new = gradient * (1 - update) * (1 - new**2)
    of_gates = [of_new * state * reset * (1 - reset), gradient * (hidden - new) * update * (1 - update)]
    of_inputs, of_states = torch.cat([*of_gates, of_new], 1), torch.cat([*of_gates, of_new * reset], 1)
    return of_inputs, of_states, gradient * update, of_inputs.sum(0), of_states.sum(0)


def install() -> None:
    """What the dispatcher does not see: new tensors from lists, autograd's threads and safetensors."""
    import transformers

    tensor, save = torch.tensor, transformers.PreTrainedModel.save_pretrained
    torch.tensor = lambda *args, device=None, **options: tensor(*args, **options).to(device)
    torch.autograd.set_multithreading_enabled(False)
    torch.accelerator.empty_cache = lambda: None
    transformers.PreTrainedModel.save_pretrained = lambda model, *args, **options: save(
        model, *args, **options | {"state_dict": {name: value.cpu() for name, value in model.state_dict().items()}}
    )
