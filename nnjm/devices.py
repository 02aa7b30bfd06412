"""Where training runs: the CPU, a GPU that replays a CUDA graph, or several under torchrun."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from ldpt.nnjm.losses import Batch
from ldpt.runtime.errors import LdptError, SettingsError
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources

Step = Callable[[Batch, Tensor], Tensor]
_WARM_UP_STEPS = 3


@dataclass(frozen=True, slots=True)
class ProcessGroup:
    """The processes that train one model. The one of rank 0 reports and writes."""

    device: torch.device
    rank: int = 0
    size: int = 1

    def __str__(self) -> str:
        if self.device.type == "cuda":
            place = torch.cuda.get_device_name(self.device)
        else:
            place = f"the CPU, threads: {torch.get_num_threads()}"
        return place if self.size == 1 else f"{place}, in each of {self.size} processes"

    def average(self, tensors: Iterable[Tensor]) -> None:
        """Give every process the mean of each tensor."""
        if self.size > 1:
            for tensor in tensors:
                distributed.all_reduce(tensor)
                tensor /= self.size

    def mean(self, value: float | Tensor) -> float:
        """The mean of each process's value, so that all decide alike. It waits for the slowest."""
        shared = torch.as_tensor(value, dtype=torch.float64, device=self.device).clone()
        self.average([shared])
        return shared.item()


@contextmanager
def join_process_group(
    device: str, threads: int | None, *, alone: bool = False
) -> Iterator[ProcessGroup]:
    """Choose the device and the threads and, under torchrun, meet the other processes."""
    size = 1 if alone else int(os.environ.get("WORLD_SIZE", "1"))
    Resources.of(threads)  # checks it
    chosen = choose_device(device, int(os.environ.get("LOCAL_RANK", "0")) if size > 1 else None)
    with ExitStack() as stack:
        stack.enter_context(torch.enable_grad())
        if threads is not None:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        if chosen.type == "cuda":
            stack.enter_context(torch.cuda.device(chosen))
        if size > 1 and not distributed.is_initialized():
            distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
            stack.callback(distributed.destroy_process_group)
        try:
            yield ProcessGroup(chosen, distributed.get_rank() if size > 1 else 0, size)
        except torch.OutOfMemoryError:
            raise LdptError(
                f"{chosen} ran out of memory",
                "Lower --batch-size or --hidden, or use --device cpu.",
            ) from None


def choose_device(device: str, local_rank: int | None = None) -> torch.device:
    """The device that --device names. Under torchrun, `local_rank` picks the GPU."""
    match = re.fullmatch(r"auto|cpu|cuda(?::(\d{1,3}))?", device)
    if not match:
        raise SettingsError(f"--device cannot be {device!r}", "Choose auto, cpu, cuda or cuda:N.")
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        cause = "no GPU is visible" if torch.version.cuda else "this torch was built without CUDA"
        raise LdptError(
            f"--device {device} needs a CUDA GPU, but {cause}",
            "Use --device cpu, or a machine with a GPU and a CUDA build of torch.",
        )
    index = int(match[1] or 0) if local_rank is None else local_rank
    if index >= torch.cuda.device_count():
        raise LdptError(
            f"there is no GPU {index}: this machine has {torch.cuda.device_count()}",
            "Choose another --device, or start one process for each GPU.",
        )
    chosen = torch.device("cuda", index)
    try:  # a card that this torch has no kernels for is visible all the same
        probe = torch.ones(2, 2, device=chosen)
        (probe @ probe).sum().item()
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        cause = f"torch {torch.__version__} cannot run on GPU {index} ({reason})"
        if device != "auto":
            fix = "Use --device cpu, or install a build of torch that supports this card."
            raise LdptError(cause, fix) from None
        log.warning("Using the CPU, since %s.", cause)
        return torch.device("cpu")
    return chosen


def low_precision(device: torch.device) -> torch.dtype | None:
    """The type for matrix products in training: bfloat16 from Ampere on, else None for float32.

    Older cards only emulate bfloat16, and float16 would need the loss to be scaled.
    """
    native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.bfloat16 if native else None


class GraphedStep:
    """A step on a GPU, recorded once and replayed: launching its kernels would take most of it.

    The first calls run as they are, so that the libraries set themselves up outside the recording.
    Every call must pass the same `kept` tensor. The result is overwritten by the next call.
    """

    def __init__(self, step: Step) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self._recorded: tuple[Batch, Tensor] | None = None

    def __call__(self, batch: Batch, kept: Tensor) -> Tensor:
        self._calls += 1
        if self._calls <= _WARM_UP_STEPS:
            return self._warm_up(batch, kept)
        if self._recorded is None:
            fixed = Batch(*(tensor.clone() for tensor in batch))
            # thread_local: NCCL's watchdog thread may call CUDA while this one records.
            with torch.cuda.graph(
                self._graph, stream=self._stream, capture_error_mode="thread_local"
            ):
                self._recorded = fixed, self._step(fixed, kept)
        fixed, loss = self._recorded
        for place, tensor in zip(fixed, batch, strict=True):
            place.copy_(tensor)
        self._graph.replay()
        return loss

    def _warm_up(self, batch: Batch, kept: Tensor) -> Tensor:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            loss = self._step(batch, kept)
        torch.cuda.current_stream().wait_stream(self._stream)
        return loss
