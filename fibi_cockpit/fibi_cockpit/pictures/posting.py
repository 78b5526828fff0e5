"""Posts a picture to X."""

from __future__ import annotations

import base64
import functools
import math
import os
import time

from fibi_cockpit.extras import cloud_extra
from fibi_core.errors import FibiError

KEYS = ("X_API_KEY", "X_API_SECRET", "X_ACCESS_TOKEN", "X_ACCESS_TOKEN_SECRET")

_TIMEOUT_S = 20.0


def keys() -> list[str]:
    if missing := [name for name in KEYS if not os.environ.get(name, "").strip()]:
        raise FibiError(f"I cannot post: {', '.join(missing)} must be set where the cockpit runs.")
    return [os.environ[name].strip() for name in KEYS]


def post(jpeg: bytes, text: str) -> None:
    """Post a picture. It blocks, and never tries again, which could post twice."""
    with cloud_extra("Posting on X"):
        import requests
        import tweepy

    client = tweepy.Client(None, *keys())
    client.session.request = functools.partial(client.session.request, timeout=_TIMEOUT_S)
    outcome = "Nothing was posted."
    try:
        # tweepy's own upload uses version 1.1 of the API, which X has retired.
        upload = {"media": base64.b64encode(jpeg).decode(), "media_category": "tweet_image"}
        media = client.request("POST", "/2/media/upload", json=upload, user_auth=True).json()
        media_ids, outcome = [media["data"]["id"]], "Look on X before you try again."
        if not client.create_tweet(text=text, media_ids=media_ids).data:
            raise FibiError(f"X did not confirm the post. {outcome}")
    except tweepy.TooManyRequests as error:
        reset_s = float(error.response.headers.get("x-rate-limit-reset", 0)) - time.time()
        when = f"in {math.ceil(reset_s / 60)} minutes" if reset_s > 60 else "in a while"
        raise FibiError(f"X's rate limit is reached, so nothing was posted. Try {when}.") from None
    except tweepy.Unauthorized:
        raise FibiError("X refused my keys, so nothing was posted.") from None
    except tweepy.TwitterServerError:
        raise FibiError(f"X has a server error. {outcome}") from None
    except tweepy.HTTPException as error:
        why = " ".join(error.api_messages) or error.response.reason
        raise FibiError(f"X refused, so nothing was posted: {why}") from None
    except (requests.RequestException, KeyError, TypeError):
        raise FibiError(f"I got no valid answer from X. {outcome}") from None
