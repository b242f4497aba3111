purpose: Are the round-trip time, loss and clock offset between servers suitable for etcd?
description: >-
  Part of `prejoin mesh`. It warns of a round trip over 100 ms, of more than one lost datagram in 40, and of a clock offset over 1 s.
  The sample takes less than a second, so it does not show intermittent or slight loss.
findings:
  high-latency:
    message: Every etcd write will wait for a slow round trip between servers
    fixes:
      - where: network
        applicability: manual
        description: Place the servers in one site or region. Agents can be farther away.
  packet-loss:
    message: Packets are lost between servers, which delays etcd and can cause leader elections
    fixes:
      - where: network
        applicability: manual
        description: Look for errors and drops on the interfaces and switch ports of this path, and for a rate limit on UDP.
  clock-offset:
    message: The servers' clocks differ by more than a second
    fixes:
      - where: node
        applicability: manual
        description: Synchronize every server with the same time source.
