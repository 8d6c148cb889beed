"""What a chat provider's error means for the run, and what the user can do about it."""

from langchain_core.exceptions import ContextOverflowError

from rivalbrief.domain.errors import ServiceError
from rivalbrief.net.failures import error_codes, service_error

STOPPED = "Nothing more was spent"
NO_CREDIT = {"insufficient_quota", "billing_hard_limit_reached", "billing_error"}
UNKNOWN_MODEL = {"404", "model_not_found", "DeploymentNotFound"}
FILTER_CODES = {"content_filter", "content_policy_violation", "invalid_prompt"}
TOO_LONG_CODES = {"context_length_exceeded", "exceed_context_size_error"}

FILTERED = "the provider's content filter blocked this text; loosen the filter, or use another provider"
TOO_LONG = "the server's window is smaller than model.context_tokens; lower that, or give the server more"


def model_error(model: str, cause: Exception) -> ServiceError:
    """The error for an exception out of a provider's client."""
    codes = error_codes(cause)
    if codes & NO_CREDIT or "credit balance is too low" in str(cause):  # Anthropic gives it no code
        problem = "the account's credit or quota is used up; add credit or raise the limit, and run again"
        return ServiceError(f"{model}: {problem}. {STOPPED}", "quota")
    if "API_KEY_INVALID" in str(cause):  # Gemini answers 400
        return ServiceError(f"{model}: HTTP 400, access was refused. {STOPPED}", "unauthorised")
    if codes & UNKNOWN_MODEL:
        problem = "the server knows no such model (HTTP 404); check its name and the server's address"
        return ServiceError(f"{model}: {problem}. {STOPPED}", "rejected", fatal=True)
    if codes & FILTER_CODES:
        return ServiceError(f"{model}: {FILTERED}", "rejected")
    if codes & TOO_LONG_CODES or isinstance(cause, ContextOverflowError):
        return ServiceError(f"{model}: {TOO_LONG}", "rejected")
    return service_error(model, cause)
