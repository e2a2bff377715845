"""The mctx baseline of the search benchmark, which runs on a JAX translation of one of Worldloom's networks."""

from collections.abc import Callable
from typing import Any

from worldloom.agents.networks.network import Network
from worldloom.agents.networks.prediction import signed_parabolic
from worldloom.worlds.protocol import Floats
from worldloom_studio.models.benchmark.measurement import BenchmarkSkipped

try:
    import jax
    import mctx
    from jax import numpy as jnp
except ModuleNotFoundError:
    raise BenchmarkSkipped('the comparison needs mctx: pip install "worldloom[bench]"') from None


class MctxNetwork:
    """A JAX copy of a MuZero network of three plain layers, with the same weights and arithmetic."""

    def __init__(self, network: Network) -> None:
        assert network.spec.search
        self._weights = {name: jnp.asarray(tensor.numpy()) for name, tensor in network.state_dict().items()}
        self._search_spec, self._action_count = network.spec.search, network.spec.num_actions

    def root_fn(self, inputs: Any) -> Any:
        latents = self._layer("layers.1", self._layer("layers.0", inputs))
        logits, values = self._predict(latents)
        return mctx.RootFnOutput(prior_logits=logits, value=values, embedding=latents)

    def recurrent_fn(self, _weights: Any, _key: Any, actions: Any, latents: Any) -> tuple[Any, Any]:
        one_hot_actions = jax.nn.one_hot(actions, self._action_count)
        mixed = self._layer("dynamics.step.hidden", jnp.concatenate([latents, one_hot_actions], axis=1))
        latents = jax.nn.relu(self._norm("dynamics.step.norm", latents + self._linear("dynamics.step.output", mixed)))
        rewards = self._decode(self._linear("dynamics.reward", self._layer("dynamics.reward_layer", latents)))
        (logits, values), discounts = self._predict(latents), jnp.full_like(rewards, self._search_spec.gamma)
        return mctx.RecurrentFnOutput(reward=rewards, discount=discounts, prior_logits=logits, value=values), latents

    def compiled_search(self) -> Callable[[Floats], object]:
        """Return a function that runs mctx's search on a batch, compiled whole with `jax.jit` as mctx intends."""
        policy = mctx.gumbel_muzero_policy if self._search_spec.root == "gumbel" else mctx.muzero_policy

        @jax.jit
        def search(inputs: Any) -> Any:
            return policy(
                (), jax.random.key(0), self.root_fn(inputs), self.recurrent_fn, self._search_spec.simulations
            ).action

        return lambda inputs: search(inputs).block_until_ready()

    def _predict(self, latents: Any) -> tuple[Any, Any]:
        hidden = self._layer("layers.2", latents)
        return self._linear("head.policy", hidden), self._decode(self._linear("head.value", hidden))

    def _decode(self, logits: Any) -> Any:
        return signed_parabolic(
            jax.nn.softmax(logits) @ jnp.arange(-self._search_spec.support, self._search_spec.support + 1.0)
        )

    def _layer(self, name: str, inputs: Any) -> Any:
        return jax.nn.relu(self._norm(f"{name}.norm", self._linear(f"{name}.linear", inputs)))

    def _linear(self, name: str, inputs: Any) -> Any:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, inputs: Any) -> Any:
        return jax.nn.standardize(inputs) * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
