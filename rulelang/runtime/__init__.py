"""The runtime: batches go to an engine, results go to sinks, and then the run finishes.

Every record that is read is counted once, as delivered, discarded or an error.
"""
