import numpy as np
import pytest

from ldpt.domains.em import sentence_sums


def add_to_row(row, sums):
    sums[row] += 1, row


@pytest.mark.parametrize("memory", [0, 1 << 30])
def test_sums_are_the_same_on_disk_and_in_memory(job, monkeypatch, memory):
    monkeypatch.setattr(sentence_sums, "TASK_MEMORY", memory)
    sums = sentence_sums.sum_by_sentence(job, "", add_to_row, [2, 0, 2, 2, 3], (4, 2))
    assert np.concatenate(list(sums)).tolist() == [[1, 0], [0, 0], [3, 6], [1, 3]]
