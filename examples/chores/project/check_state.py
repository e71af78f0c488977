from depot import current

if current() != {"north": {"bolts": 50, "rope": 3}}:
    raise SystemExit(f"The stock is {current()}.")
