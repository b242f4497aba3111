id: site.time-sync
purpose: Does the node take its time from our own NTP servers?
require:
  - service: { name: chronyd, state: enabled }
  - file: { path: /etc/chrony.conf, matches: '^(server|pool) ntp\d*\.example\.com' }
fix:
  description: Put `pool ntp.example.com iburst` in /etc/chrony.conf, then start chrony.
  command: systemctl enable --now chronyd
