"""Each module against its paper's formula, worked on small numbers with the standard library."""

from math import cos, erf, exp, log, sin, sqrt

import pytest
import torch
from pytest import approx
from tiny import RECORDS

from hf_wordpair import WordPairConfig, build
from hf_wordpair.modeling import losses_mrc, table_heads
from hf_wordpair.modeling import modeling_mrc as mrc
from hf_wordpair.modeling import modeling_wordpair as wordpair
from hf_wordpair.modeling.modeling_extraction import pool
from hf_wordpair.modeling.tables import MASKED, Findings, Link, Span

H, CLS = [(0.5, -1.0), (2.0, 0.25)], (1.0, -0.5)
QUERIED = mrc.QueriedText(torch.tensor([[H]]), torch.tensor([[[CLS]]]))


def talu(x):
    return exp(x) / (exp(x) + exp(-x))


def gelu(vector, times=1.0):
    return [times * x * (1 + erf(times * x / sqrt(2))) / 2 for x in vector]


def dot(one, other):
    return sum(x * y for x, y in zip(one, other, strict=True))


def set_weights(module, **weights):
    with torch.no_grad():
        for name, weight in module.named_parameters():
            weight.copy_(torch.as_tensor(weights.get(name.replace(".", "_"), 0.0)))
    return module


def test_talu():
    assert mrc.talu(torch.tensor([-1.0, 0.0, 0.3])).tolist() == approx([talu(-1), 0.5, talu(0.3)])


def test_the_pointer_is_the_mean_of_interaction_and_compression():
    pointer = set_weights(
        mrc.Pointer(2, 1), linear_weight=2 * torch.eye(2), compression_weight=[[0.3], [0.7]], compression_bias=-2
    )
    expected = [(talu(dot(gelu(h, 2), CLS) / sqrt(2)) + talu(dot(h, (0.3, 0.7)) - 2)) / 2 for h in H]
    assert pointer(QUERIED).mean(0).flatten().tolist() == approx(expected, rel=1e-5)


def span_encoder(kind):
    """The encoder, and its vectors as worked by hand."""
    encoder = set_weights(
        kind(2, 1),
        gate_weight=torch.eye(2),
        plane_weight=-0.5 * torch.eye(2),
        rows_weight=[[1.0], [2.0]],
        rows_bias=0.1,
        columns_weight=[[-1.0], [0.5]],
    )
    h_g, h_2d = [gelu(h) for h in H], [gelu(h, -0.5) for h in H]
    gate = [[1 / (1 + exp(-x)) for x in h] for h in h_g]
    h_f = [[g * x + (1 - g) * y for g, x, y in zip(*each, strict=True)] for each in zip(gate, H, h_2d, strict=True)]
    return encoder, h_g, h_2d, h_f, [(dot(h_g[i], CLS) + dot(h_2d[i], CLS)) / sqrt(2) for i in (0, 1)]


def test_the_2dp_encoder_is_the_mean_of_four_matrices():
    encoder, h_g, h_2d, h_f, m_h = span_encoder(mrc.TwoDimensionalProbabilityEncoder)
    expected = [
        talu(dot(h_2d[i], h_f[j]) / sqrt(2))
        + (talu(m_h[i]) + talu(m_h[j])) / 2
        + talu(dot(h_g[i], (1, 2)) + 0.1)
        + talu(dot(h_g[j], (-1, 0.5)))
        for i in (0, 1)
        for j in (0, 1)
    ]
    assert (4 * encoder(QUERIED)).flatten().tolist() == approx(expected, rel=1e-5)


def test_the_summing_encoder_adds_the_same_terms_and_turns_the_pair_by_its_distance():
    def turn(vector, angle):
        return vector[0] * cos(angle) - vector[1] * sin(angle), vector[0] * sin(angle) + vector[1] * cos(angle)

    encoder, h_g, h_2d, h_f, m_h = span_encoder(mrc.SummingEncoder)
    expected = [
        dot(h_2d[i], turn(h_f[j], j - i)) / sqrt(2)
        + (m_h[i] + m_h[j]) / 2
        + (dot(h_g[i], (1, 2)) + 0.1)
        + dot(h_g[j], (-1, 0.5))
        for i in (0, 1)
        for j in (0, 1)
    ]
    assert encoder(QUERIED).flatten().tolist() == approx([2 * total - 4 for total in expected], rel=1e-5)


def test_in_one_pass_each_query_scales_and_shifts_the_text():
    condition = set_weights(mrc.QueryCondition(2), scale_weight=torch.eye(2), shift_bias=0.5)
    reading = condition(torch.tensor([H]), torch.tensor([[(1.0, 0.0), (0.0, -1.0)]]))
    expected = gelu([2 * 0.5 + 0.5, -1 + 0.5]) + gelu([0.5 + 0.5, 0.5])
    assert reading.project(torch.nn.Identity())[0, :, 0].flatten().tolist() == approx(expected, rel=1e-5)


def test_a_span_passes_only_between_pointers_in_order_and_in_real_words():
    may_start, may_end = torch.tensor([[[1, 0, 1, 1]]]).bool(), torch.tensor([[[0, 1, 1, 1]]]).bool()
    mask = losses_mrc.span_mask(may_start, may_end, torch.tensor([[1, 1, 1, 0]]).bool())
    assert mask[0, 0].nonzero().tolist() == [[0, 1], [0, 2], [2, 2]]


@pytest.mark.parametrize(("joining", "last", "dropped"), [(0.7, 0.9, True), (0.8, 0.9, False), (0.7, 0.0, False)])
def test_a_weak_span_between_two_better_ones_is_dropped(joining, last, dropped):
    assert mrc.spliced_spans(torch.tensor([[0.9, joining], [0.0, last]]))[0, 1] == dropped


def test_spans_lie_on_words_and_are_limited_in_tokens(encoder):
    model, tokenizer = build(encoder, RECORDS, "mrc", max_span_pieces=1)
    logits = model(**tokenizer(["Zentrix is in"], return_tensors="pt")).logits  # Zen ##trix is in
    assert (logits[0, 0] > MASKED).nonzero().tolist() == [[0, 0], [1, 1], [1, 2], [2, 2]]


STARTS, ENDS = torch.tensor([[[0.2, 0.6]]]), torch.tensor([[[0.1, 0.7]]])
POINTER_TERMS = torch.stack([STARTS, STARTS]), torch.stack([ENDS + 0.05, ENDS - 0.05])
POINTER_LOSS = -(2 * log(0.2) + 2 * log(0.4) + log(0.85) + log(0.75) + log(0.95) + log(0.65)) / 4
SPANS, GOLD = torch.tensor([[[[0.9, 0.4], [0.8, 0.3]]]]), torch.tensor([[[[0, 1], [0, 0]]]]).bool()


def test_the_papers_losses_are_means_and_gold_always_passes_the_mask():
    losses = losses_mrc.mean_losses(*POINTER_TERMS, SPANS, STARTS > 0.5, ENDS > 0.5, torch.ones(1, 2).bool(), GOLD)
    assert losses == approx((POINTER_LOSS / 2, -(log(0.4) + log(0.7)) / 2), rel=1e-4)


def test_the_summed_losses_train_every_span_that_ends_after_its_start():
    losses = losses_mrc.summed_losses(*POINTER_TERMS, SPANS, torch.ones(1, 2).bool(), GOLD)
    assert losses == approx((POINTER_LOSS, log(1 + exp(0.9) + exp(0.3)) + log(1 + exp(-0.4))), rel=1e-4)


def test_tokens_are_max_pooled_into_words():
    states = torch.tensor([[(9.0, 9.0), (-1.0, -4.0), (-3.0, -2.0), (5.0, 0.0)]])
    assert pool(states, torch.tensor([[-1, 0, 0, 1]]), 2, "amax").tolist() == [[[-1, -2], [5, 0]]]


@pytest.fixture
def paper_model(encoder):
    """The word-pair paper's model, and what its encoder and its first attention unit get and give."""
    model, tokenizer = build(encoder, RECORDS, table="single")
    seen = {}
    model.encoder.register_forward_hook(lambda _, __, output: seen.update(tokens=output[0]))
    model.units[0].register_forward_pre_hook(lambda _, inputs: seen.update(states=inputs[0], mask=inputs[1]))
    model.eval()(**tokenizer(["Zentrix grew", "Oslo"], padding=True, return_tensors="pt"))
    return seen


def test_the_units_read_max_pooled_words_then_markers_and_both_special_tokens(paper_model):
    first, second = paper_model["tokens"]  # [CLS] Zen ##trix grew [SEP] and five markers; [CLS] Oslo [SEP] and those
    expected = torch.stack([first[1:3].amax(0), first[3], *first[5:], first[0], first[4]])
    torch.testing.assert_close(paper_model["states"][0], expected)
    kept = paper_model["states"][1][paper_model["mask"][1]]
    torch.testing.assert_close(kept, torch.stack([second[1], *second[3:8], second[0], second[2]]))


def test_the_biaffine_has_the_row_on_its_left_and_the_column_on_its_right():
    table = wordpair.TableStructureModule(WordPairConfig(num_heads=1, biaffine_size=2), 2)
    set_weights(table, rows_weight=torch.eye(2), columns_weight=2 * torch.eye(2), biaffine=[[[0.0, 3.0], [0.0, 0.0]]])
    weights = table(torch.tensor([H]), torch.ones(1, 2).bool())[0, 0]
    for row, h in zip(weights.tolist(), H, strict=True):
        scores = [exp(gelu(h)[0] * 3 * gelu(other, 2)[1]) for other in H]
        assert row == approx([each / sum(scores) for each in scores], rel=1e-5)


def test_the_sequence_module_is_two_residual_layers_the_first_with_a_relu():
    def norm(vector):
        mean = sum(vector) / len(vector)
        return [(x - mean) / sqrt(sum((y - mean) ** 2 for y in vector) / len(vector) + 1e-5) for x in vector]

    eye, fused, h = torch.eye(3), (1.0, -2.0, 0.5), (0.3, 0.9, -0.6)
    weights = {"linear_weight": 2 * eye, "feed_forward_0_weight": eye, "feed_forward_2_weight": -3 * eye}
    module = wordpair.SequenceModule(WordPairConfig(num_heads=1, biaffine_size=3), 3).eval()
    set_weights(module, first_norm_weight=1.0, second_norm_weight=1.0, **weights)
    first = norm([max(2 * s, 0) + x for s, x in zip(fused, h, strict=True)])
    expected = norm([-3 * g + x for g, x in zip(gelu(first), first, strict=True)])
    assert module(torch.tensor(fused), torch.tensor(h)).tolist() == approx(expected, rel=1e-4)


@pytest.mark.parametrize(("scaled", "divisor"), [(True, sqrt(2)), (False, 1)])
def test_the_single_table_is_queries_times_keys_scaled_and_shifted(scaled, divisor):
    scores = table_heads.SingleTableHead(WordPairConfig(table="single", table_size=2, scaled_table=scaled), 2).scores
    set_weights(scores, queries_weight=torch.eye(2), keys_weight=[[0.0, 1.0], [2.0, 0.0]], bias=-4)
    expected = [dot(row, (column[1], 2 * column[0])) / divisor - 4 for row in H for column in H]
    assert scores(torch.tensor([H])).flatten().tolist() == approx(expected, rel=1e-5)


def test_each_query_reads_the_cls_of_its_own_row_and_the_text_is_a_second_segment(encoder):
    model, tokenizer = build(encoder, RECORDS, "mrc", one_pass=False)
    inputs, seen = tokenizer(["Oslo grew", "Lima"], padding=True, return_tensors="pt"), []
    model.start_pointer.register_forward_pre_hook(lambda _, arguments: seen.extend(arguments))
    model.eval()(**inputs)
    segments = ((inputs["word_index"] >= 0).cumsum(1) > 0).long()
    stock = model.encoder(inputs["input_ids"], inputs["attention_mask"], token_type_ids=segments)[0]
    torch.testing.assert_close(seen[0].summary.flatten(0, 2), stock[:, 0])


@pytest.mark.parametrize("pointer_loss", ["terms", "mean"])
def test_lambda_weighs_the_spans_and_the_rest_weighs_the_pointers(encoder, pointer_loss):
    model, tokenizer = build(encoder, RECORDS, "mrc", span_terms="mean", pointer_loss=pointer_loss)
    gold = torch.zeros(1, 3, 2, 2)
    gold[0, 1, 0, 1] = 1
    output = model.eval()(**tokenizer(["Mara Voss"], return_tensors="pt"), labels=gold)
    starts, ends = output.start_probabilities, output.end_probabilities
    entropy = torch.nn.functional.binary_cross_entropy
    pointers = (entropy(starts, gold.amax(-1)) + entropy(ends, gold.amax(-2))) / 2
    assert not (starts > 0.5).any() and not (ends > 0.5).any()  # so the gold span alone passes the mask
    is_the_papers = output.loss.item() == approx(
        (0.9 * pointers - 0.1 * output.span_probabilities[0, 1, 0, 1].log()).item(), rel=1e-4
    )
    assert is_the_papers == (pointer_loss == "mean")


def test_a_cell_that_is_marked_with_a_chance_is_in_both_sums():
    loss = table_heads.sparse_loss(torch.tensor([[[[2.0, 1.0]]]]), torch.tensor([[[[0.75, 0.0]]]]))
    assert loss.item() == approx(log(1 + 0.25 * exp(2) + exp(1)) + log(1 + 0.75 * exp(-2)), rel=1e-5)


def test_each_biaffine_head_weighs_its_share_of_the_sequence():
    table = wordpair.TableStructureModule(WordPairConfig(num_heads=2, biaffine_size=2), 2)
    set_weights(table, rows_weight=torch.eye(2), columns_weight=torch.eye(2), biaffine=[[[1.0]], [[-3.0]]])
    states = torch.tensor([[*H, (7.0, 7.0)]])
    fused = wordpair.ContextTableFusion()(table(states, torch.tensor([[True, True, False]])), states)
    for head, u in enumerate((1, -3)):
        weights = [exp(gelu(H[0])[head] * u * gelu(h)[head]) for h in H]
        assert fused[0, 0, head].item() == approx(dot(weights, [h[head] for h in H]) / sum(weights), rel=1e-5)


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (table_heads.SingleTableHead, log(1 + exp(-2)) + log(1 + exp(1)) + log(1 + exp(-3))),
        (table_heads.ChannelTableHead, log(1 + exp(-2)) + log(1 + exp(1) + exp(-3))),
    ],
)
def test_the_table_losses(head, expected):
    logits, gold = torch.tensor([[[[2.0, 1.0], [MASKED, -3.0]]]]), torch.tensor([[[[1, 0], [0, 0]]]]).bool()
    assert head(WordPairConfig(entity_labels=["A"]), 2).loss(logits, gold).item() == approx(expected, rel=1e-5)


def test_a_cue_counts_for_the_pairs_of_words_that_lie_around_it():
    cues = torch.tensor([-20.0, -20.0, 20.0, -20.0]).view(1, 4, 1)
    around = [[0, 2], [0, 3], [1, 2], [1, 3], [2, 0], [2, 1], [3, 0], [3, 1]]
    assert (table_heads.between(cues)[0, ..., 0] > 1).nonzero().tolist() == around


def test_the_shared_table_learns_relations_by_the_mean_of_two_cells_for_each_pair_of_entities():
    head = table_heads.SharedTableHead(WordPairConfig(entity_labels=["A"], relation_labels=["r"]), 2)
    gold = head.table.encode([Findings([Span(0, 0, 0), Span(1, 2, 0)], [Link(0, 1, 0)])], 3)
    logits = torch.where(gold > 0, -MASKED, MASKED)
    logits[0, 1, 0, 1], logits[0, 2, 0, 2], logits[0, 1, 1, 0], logits[0, 2, 2, 0] = 1, 3, -2, 0
    pairs = log(1 + exp(-2)) + log(1 + exp(-1))
    cells = log(1 + exp(-1)) + log(1 + exp(-3)) + log(1 + exp(-2)) + log(2)
    assert head.loss(logits, gold).item() == approx(pairs + 0.3 * cells, rel=1e-5)
