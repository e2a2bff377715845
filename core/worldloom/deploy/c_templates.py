"""The templates of an exported C file. A file gets only the functions that its network calls."""

from string import Template

FILE = Template("""\
/* A policy for $pack, trained for $steps steps.
 * Written by Worldloom $version, in policy format $format.
 *
 *     $signature;
 *
 * `observation` holds the $inputs raw inputs, in the order of policy_input_names.
$usage
 *
 * It is C99, and needs only <math.h> (-lm). It allocates nothing.
 * $threads
 */

#include <math.h>

#define POLICY_INPUTS $inputs
#define POLICY_ACTIONS $actions

const char *const policy_pack_hash = $pack_hash;

const char *const policy_input_names[POLICY_INPUTS] = {
$input_names
};

const char *const policy_action_names[POLICY_ACTIONS] = {
$action_names
};

$tables
$functions
$signature
{
$body
}
""")

DISCRETE = (
    "int policy_act(const float *observation, const unsigned char *action_mask)",
    " * `action_mask` is non-zero for each allowed action. NULL, or all zeros, allows them all.\n"
    " * It returns the best allowed action, as an index into policy_action_names.",
)
MULTI_DISCRETE = (
    "void policy_act(const float *observation, const unsigned char *action_mask, int *action)",
    " * policy_action_names lists the options of each choice in turn, and `action_mask` is non-zero for each allowed\n"
    " * one. NULL allows them all, and a choice with only zeros allows all of its own.\n"
    " * `action` receives the best allowed option of each of the POLICY_CHOICES choices:",
)
CONTINUOUS = (
    "void policy_act(const float *observation, float *action)",
    " * `action` receives one number for each of policy_action_names, within its bounds.",
)
ENCODER = Template("""\
/* An input of kind 0 is a plain number, of kind 1 a pixel, and of kind 2 part of a one-hot class. */
void policy_encode(const $type *values, float *observation)
{
    for (long i = 0; i < POLICY_INPUTS; i++) {
        const float x = values[$places[i]];
        observation[i] = $kinds[i] == 1 ? x / 255 : $kinds[i] == 2 ? x == $classes[i] : x;
    }
}
""")
ENCODER_USAGE = Template("""\
 * policy_encode(values, observation) fills them from the environment's own numbers, laid end to end:
$members""")
PIXELS_USAGE = Template(
    " * If a pixel in `observation` is above $limit, its images are read as the environment lays them out.\n"
)
REENTRANT = "It keeps no state, so any number of threads may call it."
NOT_REENTRANT = "Its buffers are static, being too large for a stack, so call it from one thread at a time."

_ACTIVATIONS = {
    "relu": "x[i] > 0 ? x[i] : 0",
    "gelu": "0.5f * x[i] * (1 + erff(0.70710678f * x[i]))",
    "swish": "x[i] / (1 + expf(-x[i]))",
    "tanh": "tanhf(x[i])",
    "elu": "x[i] > 0 ? x[i] : expm1f(x[i])",
}
_ACTIVATION = Template("""\
static void policy_$name(float *x, long count)
{
    for (long i = 0; i < count; i++) x[i] = $formula;
}
""")

FUNCTIONS = {name: _ACTIVATION.substitute(name=name, formula=formula) for name, formula in _ACTIVATIONS.items()} | {
    "pixels": """\
/* Pixels above the limit are the environment's own bytes, so give them the order and range of the inputs. */
static void policy_pixels(const float *observation, const long *order, const long *kinds, float limit, float *y)
{
    int are_bytes = 0;
    for (long i = 0; i < POLICY_INPUTS; i++) are_bytes |= kinds[i] == 1 && observation[i] > limit;
    for (long i = 0; i < POLICY_INPUTS; i++)
        y[i] = are_bytes && kinds[i] == 1 ? observation[order[i]] / 255 : observation[i];
}
""",
    "prepare": """\
/* Pick the inputs that can vary, standardise them and clip them. */
static void policy_prepare(const float *observation, const long *columns, const float *mean, const float *scale,
                           float limit, long count, float *y)
{
    for (long i = 0; i < count; i++) {
        const float x = (observation[columns[i]] - mean[i]) * scale[i];
        y[i] = x < -limit ? -limit : x > limit ? limit : x;
    }
}
""",
    "linear": """\
/* The weights have a row for each input, so that a compiler can vectorise the inner loop. */
static void policy_linear(const float *x, const float *weights, const float *bias, long inputs, long outputs, float *y)
{
    for (long o = 0; o < outputs; o++) y[o] = bias[o];
    for (long i = 0; i < inputs; i++) {
        const float input = x[i], *row = weights + i * outputs;
        for (long o = 0; o < outputs; o++) y[o] += input * row[o];
    }
}
""",
    "layer_norm": """\
static void policy_layer_norm(float *x, const float *gain, const float *shift, float epsilon, long count)
{
    float mean = 0, variance = 0;
    for (long i = 0; i < count; i++) mean += x[i];
    mean /= (float)count;
    for (long i = 0; i < count; i++) variance += (x[i] - mean) * (x[i] - mean);
    const float scale = 1 / sqrtf(variance / (float)count + epsilon);
    for (long i = 0; i < count; i++) x[i] = (x[i] - mean) * scale * gain[i] + shift[i];
}
""",
    "best": """\
/* Of equal scores, the first wins. */
static int policy_best(const float *scores, const unsigned char *allowed, int count)
{
    int best = -1, best_of_all = 0;
    for (int a = 0; a < count; a++) {
        if (scores[a] > scores[best_of_all]) best_of_all = a;
        if (allowed && allowed[a] && (best < 0 || scores[a] > scores[best])) best = a;
    }
    return best < 0 ? best_of_all : best;
}
""",
    "best_of_each": """\
static void policy_best_of_each(const float *scores, const unsigned char *allowed, const long *sizes, int *action)
{
    for (long c = 0, start = 0; c < POLICY_CHOICES; start += sizes[c++])
        action[c] = policy_best(scores + start, allowed ? allowed + start : allowed, (int)sizes[c]);
}
""",
    "bound": """\
/* From the network's units to the world's. */
static void policy_bound(const float *x, const float *centre, const float *radius, const float *low,
                         const float *high, int count, float *action)
{
    for (int a = 0; a < count; a++) {
        const float y = centre[a] + radius[a] * x[a];
        action[a] = y < low[a] ? low[a] : y > high[a] ? high[a] : y;
    }
}
""",
}
