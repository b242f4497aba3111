purpose: Is the clock synchronized?
description: The kernel is asked, so any NTP daemon counts. A clock that is not synchronized never stops a join by itself.
findings:
  not-synchronised:
    message: The clock will drift
    transient: true
    fixes:
      - where: node
        applicability: unsafe
        description: Install and start an NTP daemon, with a time source that this node can reach. It may replace another NTP daemon.
        command: "{{install}} && systemctl enable --now {{service}}"
  rtc-local:
    message: The clock can be hours off after a boot
    fixes:
      - where: node
        applicability: unsafe
        description: Keep the hardware clock in UTC. Run `hwclock --systohc --utc` before the next boot, or the clock will be hours off.
        command: sed -i 's/^LOCAL$/UTC/' /etc/adjtime
