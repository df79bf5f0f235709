"""The bridge task: connect m targets with n associations."""
