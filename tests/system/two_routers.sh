#!/bin/bash
# In the Soft-RoCE guest: rxe4 and rxe5 on one router, rxe6 and rxe7 on another, two paths between.
sides=(left left right right)

if [[ $1 == down ]]; then
    for n in 0 1 2 3; do
        rdma link delete "rxe$((n + 4))"
        ip link delete "routed$n"
        ip rule delete priority 10
    done
    ip netns delete left
    ip netns delete right
    ip rule add priority 0 lookup local
    ip rule delete priority 20
    exit
fi

# Every address is local to the first namespace, and must be routed before that is noticed.
ip rule add priority 20 lookup local
ip rule delete priority 0
for side in left right; do
    ip netns add $side
    ip netns exec $side sysctl -qw net.ipv4.{ip_forward=1,icmp_ratemask=0} \
        net.ipv4.{icmp_errors_use_inbound_ifaddr=1,fib_multipath_hash_{policy=3,fields=55}}
done
for n in 0 1; do
    ip -n left link add "path$n" mtu 4200 up type veth peer name "path$n" mtu 4200 netns right
    ip -n right link set "path$n" up
    ip -n left address add "10.9.0.$((2 * n))/31" dev "path$n"
    ip -n right address add "10.9.0.$((2 * n + 1))/31" dev "path$n"
done
ip -n left route add default nexthop via 10.9.0.1 nexthop via 10.9.0.3
ip -n right route add default nexthop via 10.9.0.0 nexthop via 10.9.0.2
for n in 0 1 2 3; do
    ip link add "routed$n" mtu 4200 up type veth peer name "port$n" mtu 4200 netns "${sides[n]}"
    ip -n "${sides[n]}" link set "port$n" up
    ip -n "${sides[n]}" address add "10.1.$n.1/24" dev "port$n"
    ip address add "10.1.$n.2/24" dev "routed$n"
    ip route add default via "10.1.$n.1" table $((100 + n))
    ip rule add priority 10 from "10.1.$n.2" iif lo lookup $((100 + n))
    rdma link add "rxe$((n + 4))" type rxe netdev "routed$n"
done
