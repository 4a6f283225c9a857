"""Moving stored values between a task and its Dag's store."""
