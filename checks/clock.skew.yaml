purpose: Does this node's clock agree with the server's?
description: >-
  The offset comes from each response's Date header, less the round trip and the rounding. It warns from 5 s, and fails beyond
  --max-clock-skew or when the clock alone makes the certificate invalid. A time zone is not skew.
findings:
  skewed:
    message: A wrong clock breaks certificates, tokens and leases
    symptom: "x509: certificate has expired or is not yet valid"
    transient: true
    logs: ["certificate has expired or is not yet valid*is before", "certificate is not yet valid", "prober found high clock drift", "token used before issued"]
    fixes:
      - where: server
        applicability: manual
        when: is_synchronized
        description: Check the server's clock first, and that both use the same time source.
      - where: node
        applicability: unsafe
        when: is_time_zone_offset and not is_synchronized
        description: Keep the hardware clock in UTC, here and in the hypervisor.
        command: timedatectl set-local-rtc 0
      - where: node
        applicability: unsafe
        when: not is_synchronized
        description: Turn on time synchronization, which can make the clock jump. With chrony, `chronyc makestep` then corrects the clock at once.
        command: timedatectl set-ntp true
  backend-clock:
    message: The servers behind this URL disagree about the time
    transient: true
    fixes:
      - where: server
        applicability: unsafe
        description: Turn on time synchronization on every server.
        command: timedatectl set-ntp true
