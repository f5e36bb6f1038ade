"""The work across records, which follows the engines in the order of the input.

Workers write each record on trial to its port, and hold it with its probes. Here repeats are then found and
written again to their own port, and the records that stay are totalled and accounted for.
"""
