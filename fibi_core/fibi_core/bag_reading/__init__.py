"""The parts behind `fibi_core.bags`: the storage formats, the types, the clocks and the units."""
