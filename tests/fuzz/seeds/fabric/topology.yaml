---
- topology: racks
  block:
    block_sizes: [4, 8]
    blocks:
      - block: r1
        nodes: n[0-3]
      - {block: r2, nodes: "n[4-7]"}
- topology: fabric  # the default
  cluster_default: true
  tree:
    switches:
      - switch: spine
        children: leaf[1-2]
      - switch: leaf1
        nodes: n0,n1
      - switch: leaf2
        nodes: [n2, n3]
