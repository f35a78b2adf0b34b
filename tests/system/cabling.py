"""A cabling plan with its owner's names for hosts, switches and ports."""
from pathlib import Path


def write_cabling(hosts=6, leaves=3, spines=2, rate="50Mbps"):
    down = hosts // leaves
    rows = [f"gpu{host + 1:03},mlx5_0,su{host // down + 1},swp{host % down + 1}"
            for host in range(hosts)]
    rows += [f"su{leaf + 1},swp{33 + spine},spine{spine + 1:02},swp{leaf + 1}"
             for leaf in range(leaves) for spine in range(spines)]
    Path("cabling.csv").write_text("from,from_port,to,to_port,rate\n" +
                                   "".join(f"{row},{rate}\n" for row in rows))
    return "cabling.csv"
