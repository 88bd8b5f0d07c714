# Every setting of `streamd serve`, at its default. The daemon needs none of them.
# Flags override STREAMD_* variables, which override this file. An unknown key is an
# error. Paths are relative to this file. `streamd reload` reads it again, except for
# the keys marked "restart".

prefix: streamd          # starts every subject (restart)
instance: ""             # this daemon's name in statuses; by default from the host's (restart)
log_level: info          # debug, info, warn or error (restart)

# The embedded NATS server (restart). Port 0 takes any free port.
listen: 127.0.0.1:4222
data: streamd-data       # events, forecasts, charts and what is learned
websocket:               # NATS for browsers
  listen: "off"          # such as 127.0.0.1:8443
  origins: []            # the pages that may connect, such as http://localhost:8000

# An outside server or cluster with JetStream, in place of the embedded one (restart).
nats: {}
#  url: nats://a:4222,nats://b:4222
#  token: ...            # or user and password, or nkey: FILE, or creds: FILE
#  tls_ca: FILE          # and tls_cert, tls_key if the server wants a client certificate

# The dashboard, /metrics, /healthz and /readyz, or "off" (restart).
http: 127.0.0.1:8080
http_hosts: []           # names by which it is reached with no login, beside this machine's own

tls:                     # for every listener above (restart)
  cert: ""
  key: ""

# Listening beyond this machine needs logins, or else `open: true`, which lets anyone who
# can reach the port publish and read. `streamd config init` writes logins.
open: false
logins: []
#  - user: rig1
#    password: ...       # 8 characters or more
#    role: rig           # rig, feed, dashboard or admin
#    name: rig1          # the rig or feed that it may publish; by default the user

# The settings of every rig.
lab:
  model: lanl            # a bundle's path, or lanl or lanl-mel
  hop: 150000            # samples between windows, from 1000; under 150000 they overlap
  join_gap: 256          # the longest gap in the index that a window may span
  format: int16le        # these four stand in for headers that the rig leaves out
  rate: 0                # 0: the model's
  scale: 1
  channels: []           # interleaved, on the subject samples.<rig>
  learn: true            # learn from the rig's failure marks or stress while it runs
  features: false        # publish the feature values too
  stale_after: 2s
  alert:                 # on ttf_s: raised at or under `raise`, cleared at or over `clear`
    raise: 0             # 0: a tenth of the model's typical cycle, which is 1 s for lanl
    clear: 0             # 0: three times `raise`
    "off": false

# Any of the keys under `lab`, for one rig.
rigs: {}
#  biax:
#    model: biax.zip
#    format: float32be

take_rigs: []            # the rigs that this instance serves; empty: any

# A region's area, completeness and question are its model's. `regions: {}` serves none.
regions:
  chile:
    model: chile         # by default the region's name
    feed: chile          # reads events.<feed>; by default the region's name
    zone: UTC            # of the feed's times that give none
    fdsn: ""             # an FDSN event service to poll: a URL, or usgs, emsc, ingv or geonet
    poll: 1m
    features: false
    stale_after: 15m
    alert:               # on probability: raised at or over `raise`, cleared at or under `clear`
      raise: 0           # 0: five times the odds of the base rate
      clear: 0           # 0: two fifths of the odds of `raise`
      "off": false
  japan: {}
  # anza:                # in place of a model, an area: the region then fits its own
  #   box: [33, 34, -117, -116]  # or circle: [33.5, -116.5, 50], or polygon: anza.geojson
  #   depth: [-5, 30]    # km; by default any
  #   mc: 1              # by default estimated
  #   magnitude: 5
  #   horizon_days: 15

# What JetStream may hold (restart). An existing stream grows to these, and never shrinks.
storage:
  events_mib: 1024       # when full, new events are refused; none is aged out
  forecasts_mib: 256     # the oldest go first
  history_mib: 16        # recent lab predictions, in memory
  replicas: 0            # 0: three on a cluster, otherwise one

limits:
  channels: 1024         # on this instance
  rig_channels: 256      # of one rig
  backlog_mib: 96        # samples that wait for a worker; chunks out of order may take half as much again
  idle_after: 10m        # a silent channel is forgotten
