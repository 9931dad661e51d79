"""Folders, devices, memory and code from a model's repository."""

import gc
import json
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from arithtui import ArithtuiError, Explorer, InputError
from arithtui.model.decoder import Decoder, Query
from arithtui.model.loading import load_model
from arithtui.model.packing import pack_weights
from arithtui.training import fit as fitting
from arithtui.training.collecting import collect
from tests import tiny

OUT_OF_MEMORY = [
    torch.OutOfMemoryError("CUDA out of memory."),
    RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"),
    RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes."),
]


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(tiny.folder(), tmp_path / "copy")


@pytest.fixture
def small():
    return Explorer(tiny.folder(), tiny.probes(), "cpu")


def _edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def _raising(error):
    def fail(*_, **__):
        raise error

    return fail


def _fail_half_way(explorer, error, when=lambda tokens: True):
    """Fails a pass after its first block has written to the cache."""

    def hook(_, inputs):
        if when(inputs[0].shape[1]):
            raise error

    return explorer.model.body.layers[1].register_forward_pre_hook(hook)


def test_the_fingerprint_follows_the_weights_alone(copy):
    fingerprint = tiny.model().identity.fingerprint
    assert load_model(str(copy), "cpu", "bfloat16").identity.fingerprint == fingerprint
    assert tiny.model("qwen3").identity.fingerprint != fingerprint


@pytest.mark.parametrize("device", ["tpu", "cuda:99", "cpu:", "cpu:x", "cpu:00", ""])
def test_a_device_that_is_not_here_is_refused(device):
    with pytest.raises(InputError, match=r"no device.*cpu"):
        load_model(str(tiny.folder()), device)


def test_the_cpu_runs_in_float32_unless_told_otherwise():
    assert tiny.model().dtype == torch.float32
    with pytest.raises(InputError, match="no dtype 'int8'"):
        load_model(str(tiny.folder()), "cpu", "int8")


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_sixteen_bits_go_through_probes_and_the_store(dtype, tmp_path):
    explorer = Explorer(tiny.folder(), tiny.probes(), "cpu", dtype)
    assert explorer.ask("9 + 7", "steer").steps[0].covered
    store = collect(explorer.model, tiny.SMALL_SUMS, tmp_path)
    assert store.states(store.layers, store.rows.position.argsort()).isfinite().all()


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_a_bfloat16_head_scores_the_likely_tokens_in_float32(family):
    model = load_model(str(tiny.folder(family)), "cpu", "bfloat16")
    states = model.activations(model.encode_more("Calculate 4 + 5"))[:, -1]
    normed = model.body.norm(states.bfloat16()).float()
    exact = normed @ tiny.model(family).output._parts[0].T
    if cap := getattr(model.config, "final_logit_softcapping", None):
        exact = cap * torch.tanh(exact / cap)
    sharp = model.output.sharp(states)
    torch.testing.assert_close(sharp.topk(5), exact.topk(5))
    torch.testing.assert_close(sharp[:, model.digit_tokens], exact[:, model.digit_tokens])
    assert not torch.allclose(model.unembed(states).topk(5).values, exact.topk(5).values)


def test_packing_changes_no_weight():
    network = torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.Linear(16, 4))
    network.requires_grad_(False)[0].weight.copy_(network[0].weight.half())
    inputs = torch.randn(3, 16)
    expected = network(inputs)
    pack_weights(network)
    assert type(network[1]) is torch.nn.Linear
    torch.testing.assert_close(network(inputs), expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_packed_layer_multiplies_and_unpacks_as_the_plain_one(dtype):
    plain = torch.nn.Linear(64, 32).requires_grad_(False).bfloat16().to(dtype)
    network = torch.nn.Sequential(plain)
    pack_weights(network)
    if network[0] is plain:
        pytest.skip("this processor has no packed kernel")
    for shape in ((64,), (3, 64), (1, 3, 64)):
        inputs = torch.randn(shape, dtype=dtype)
        torch.testing.assert_close(network(inputs), plain(inputs))
    torch.testing.assert_close(network[0].unpacked(), plain.weight)


def test_the_layers_that_packing_replaces_are_freed(monkeypatch):
    before = weakref.WeakSet()

    def pack(network):
        before.update(network.modules())
        pack_weights(network)

    monkeypatch.setattr("arithtui.model.loading.pack_weights", pack)
    model = load_model(str(tiny.folder()), "cpu", "bfloat16")
    gc.collect()
    assert set(before) <= set(model.network.modules())


def test_a_missing_folder_and_one_without_weights(tmp_path):
    with pytest.raises(InputError, match="There is no folder"):
        load_model(str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"no \.safetensors weights"):
        load_model(str(tmp_path))


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_truncated_file_gets_a_message(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:200])
    with pytest.raises(InputError, match=f"Cannot load {copy}"):
        load_model(str(copy), "cpu")


def test_missing_weights_are_not_left_random(copy):
    weights = load_file(copy / "model.safetensors")
    del weights["model.norm.weight"]
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match=r"lacks weights, such as model\.norm\.weight"):
        load_model(str(copy), "cpu")


@pytest.mark.parametrize("model_type", ["custom", "llama"])
def test_a_repositorys_code_runs_only_when_asked(copy, tmp_path, monkeypatch, model_type):
    monkeypatch.setattr(
        transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules")
    )
    monkeypatch.syspath_prepend(tmp_path / "modules")
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    ran = tmp_path / "ran"
    (copy / "own.py").write_text(
        "import pathlib\nimport transformers\n"
        f"pathlib.Path({str(ran)!r}).touch()\n"
        "class Config(transformers.LlamaConfig):\n    model_type = 'custom'\n"
        "class Model(transformers.LlamaForCausalLM):\n    config_class = Config\n"
    )
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    _edit(copy / "config.json", model_type=model_type, auto_map=auto_map)
    if model_type == "llama":
        assert type(load_model(str(copy), "cpu").network) is transformers.LlamaForCausalLM
        assert not ran.exists()
        return
    with pytest.raises(InputError, match="--trust-remote-code"):
        load_model(str(copy), "cpu")
    assert not ran.exists()
    assert Explorer(copy, device="cpu", trust_remote_code=True).ask("2 + 3").steps
    assert ran.exists()


def test_a_template_that_refuses_the_prompt_gets_a_message(copy):
    (copy / "chat_template.jinja").write_text("{{ raise_exception('A system turn comes first') }}")
    with pytest.raises(ArithtuiError, match="A system turn comes first"):
        Explorer(copy, device="cpu").ask("2 + 3")


def test_a_template_that_states_the_date_gives_the_same_prompt_every_day(copy):
    (copy / "chat_template.jinja").write_text("{{ strftime_now('%Y') }} {{ messages[0].content }}")
    assert Explorer(copy, device="cpu").ask("2 + 3").prompt.startswith("2024 Calculate")


def test_a_question_longer_than_the_context_is_refused(copy):
    _edit(copy / "config.json", max_position_embeddings=200)
    with pytest.raises(InputError, match="holds 200"):
        Explorer(copy, device="cpu").stream("Ann has 3 pens. " * 30)


def test_a_nan_is_an_error_and_never_a_digit(small):
    small.model.body.layers[0].register_forward_hook(lambda _, __, output: output * torch.nan)
    with pytest.raises(ArithtuiError, match="--dtype"):
        small.ask("2 + 3")


@pytest.mark.parametrize("error", OUT_OF_MEMORY)
def test_out_of_memory_shrinks_the_batch(small, error):
    prompts = [[*small.model.digit_tokens[n:], *small.model.digit_tokens[:n]] for n in range(8)]
    requests = [Query(prompt) for prompt in prompts]
    expected = Decoder(small.model).read(requests)
    decoder = Decoder(small.model)
    with _fail_half_way(small, error, lambda tokens: tokens > 25):
        found = decoder.read(requests)
    assert decoder.most_requests == 2
    for (one,), (other,) in zip(found, expected, strict=True):
        torch.testing.assert_close(one.residual, other.residual, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("error", OUT_OF_MEMORY)
def test_out_of_memory_elsewhere_ends_with_advice(error, small, monkeypatch):
    with _fail_half_way(small, error), pytest.raises(ArithtuiError, match="smaller model"):
        small.ask("2 + 3")
    monkeypatch.setattr("arithtui.answering.reading.to_lists", _raising(error))
    with pytest.raises(ArithtuiError, match="smaller model"):
        small.ask("2 + 3")
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", _raising(error))
    with pytest.raises(ArithtuiError, match="does not fit on cpu"):
        load_model(str(tiny.folder()), "cpu")


def test_out_of_memory_in_a_fit_ends_with_advice(monkeypatch):
    monkeypatch.setattr(fitting, "fit_layers", _raising(OUT_OF_MEMORY[0]))
    with pytest.raises(ArithtuiError, match="Out of memory"):
        fitting.fit(tiny.model(), tiny.store(), tiny.BRIEFLY)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), RuntimeError("unforeseen")])
def test_after_an_error_or_a_cancel_the_next_answer_is_as_fresh(small, error):
    fresh = small.ask("9 + 7", "fused")
    with _fail_half_way(small, error), pytest.raises(type(error)):
        small.ask("4 + 4")
    assert small.ask("9 + 7", "fused") == fresh
    abandoned = small.stream("8 + 8")
    next(abandoned), next(abandoned)
    again = small.ask("9 + 7", "fused")
    assert again.tokens == fresh.tokens
    assert again.steps[0].error_probability == pytest.approx(
        fresh.steps[0].error_probability, abs=1e-4
    )
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in small.model.network.modules())


def test_questions_in_a_worker_thread_leave_no_tensors_or_gradients_behind(small):
    def tensors_after(count):
        for n in range(count):
            small.ask(f"{n % 10} + {n // 10}", tiny.METHODS[n % len(tiny.METHODS)], layers=False)
        answer = small.ask("9 + 7")
        assert not small.states(answer, answer.steps[0].digits[0]).requires_grad
        gc.collect()
        return sum(type(each) is torch.Tensor for each in gc.get_objects())

    with ThreadPoolExecutor(1) as worker:
        before, after = worker.map(tensors_after, (6, 30))
    assert after <= before


def test_a_model_that_is_let_go_is_freed():
    explorer = Explorer(tiny.folder(), tiny.probes(), "cpu")
    answer = explorer.ask("9 + 7", "steer")
    network = weakref.ref(explorer.model.network)
    del explorer
    gc.collect()
    assert network() is None and answer.steps


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_cuda_answers_and_trains_as_the_cpu_does(family, tmp_path):
    explorer = Explorer(tiny.folder(family), tiny.probes(family), dtype="float32")
    on_cpu = Explorer(tiny.folder(family), tiny.probes(family), "cpu")
    assert explorer.model.device.type == "cuda"
    for method in tiny.METHODS if family in tiny.ONE_DIGIT_A_TOKEN else tiny.METHODS[:2]:
        assert explorer.ask("9 + 7", method).text == on_cpu.ask("9 + 7", method).text
    store = collect(explorer.model, tiny.SMALL_SUMS, tmp_path)
    for probes in (explorer.probes, fitting.fit(explorer.model, store, tiny.BRIEFLY)):
        assert all(tensor.is_cuda for tensor in probes.state_dict().values())
