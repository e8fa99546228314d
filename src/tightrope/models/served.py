"""What an error from a server means for a run, whether the server is a provider's or a user's own app."""

from abc import abstractmethod

from tightrope.errors import RunStopped
from tightrope.models.base import Model, Reply, Transient
from tightrope.models.failures import Failure


class ServedModel(Model):
    not_found_advice = "Check the model's name and the base URL, which often ends in /v1."

    @property
    @abstractmethod
    def key_advice(self) -> str:
        """What to do when access is denied."""

    @abstractmethod
    def scrub(self, text: str) -> str:
        """The text without the credentials that were sent."""

    def verdict(self, failure: Failure) -> Reply:
        """A block or an error of this one prompt. Anything else raises Transient or RunStopped."""
        said = self.quote(failure)
        if failure.blocked:
            return Reply("blocked", detail=said, rejected=True)
        if reason := self._reason_to_stop(failure, said):
            if failure.by_firewall:
                raise Transient(said, denial=reason) from None
            raise RunStopped(reason) from None  # A traceback would show the Failure, which is unscrubbed.
        if failure.passing:
            raise failure.transient(said) from None
        return Reply("error", detail=said)

    def _reason_to_stop(self, failure: Failure, said: str) -> str | None:
        if failure.out_of_quota:
            return f"The quota or credit for {self.id} is used up ({said}). Add some, then run again."
        if failure.in_success:  # From one upstream call of a gateway's, so not about our key or URL.
            return None
        if failure.status == 403 and "temporarily blocked" in failure.message:
            return (
                f"{self.endpoint} has blocked this resource for now ({said}). Ask the provider to lift that."
            )
        if failure.bad_key:
            return f"{self.endpoint} denied access ({said}). {self.key_advice}"
        if failure.not_found:
            return f"{self.endpoint} does not serve {self.name} ({said}). {self.not_found_advice}"
        return None

    def quote(self, said: object) -> str:
        """A server's words as one short line, without credentials or terminal controls."""
        line = " ".join(self.scrub(str(said)).split())[:400]
        return "".join(filter(str.isprintable, line))
