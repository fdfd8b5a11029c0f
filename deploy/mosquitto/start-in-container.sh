#!/bin/sh
# Start Mosquitto for compose.yaml. USERS holds NAME:PASSWORD pairs, separated by spaces.
set -eu
umask 077
mkdir -p /etc/mosquitto
echo "$USERS" | tr -s ' ' '\n' > /etc/mosquitto/passwords
mosquitto_passwd -U /etc/mosquitto/passwords
cp /deploy/acl /etc/mosquitto/acl
# The other containers are not on this one's loopback.
sed 's/^listener 1883 .*/listener 1883/' /deploy/mosquitto.conf > /etc/mosquitto/mosquitto.conf
chown -R mosquitto:mosquitto /etc/mosquitto /var/lib/mosquitto
exec mosquitto -c /etc/mosquitto/mosquitto.conf
