"""Source to code: parse within limits, check against the policy, then compile in fuel and guards."""
