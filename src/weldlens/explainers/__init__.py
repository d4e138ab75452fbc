"""Why a deployed model made a call. Nothing here needs torch."""
