from featsift.data.sums import ROUNDING, SMALLEST, Sums, column_sums, on_unit_scale

__all__ = ["ROUNDING", "SMALLEST", "Sums", "column_sums", "on_unit_scale"]
