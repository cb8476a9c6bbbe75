"""The table and curves of `fsr compare`, in each of their forms."""
