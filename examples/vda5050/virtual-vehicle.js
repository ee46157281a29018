// The virtual vehicle of vda-5050-lib, standing at A1 of the bundled warehouse.
//   node virtual-vehicle.js mqtt://localhost:1883 ['{"timeLapse": 5, "vdaVersion": "2.0.0"}']
"use strict";
const { AgvController, VirtualAgvAdapter } = require("vda-5050-lib");

const [brokerUrl = "mqtt://localhost:1883", given = "{}"] = process.argv.slice(2);
const { vdaVersion = "2.1.0", publishStateInterval = 30000, ...options } = JSON.parse(given);

const vehicle = new AgvController(
  { manufacturer: "example", serialNumber: "agv-1" },
  { interfaceName: "uagv", vdaVersion, transport: { brokerUrl } },
  { agvAdapterType: VirtualAgvAdapter, publishStateInterval, publishVisualizationInterval: 0 },
  {
    initialPosition: { mapId: "warehouse", x: 0, y: 0, theta: 0, lastNodeId: "A1" },
    batteryMaxReach: 5000, // metres: the warehouse reckons with 0.02% for each
    fullBatteryChargeTime: 1 / 3, // hours
    ...options,
  },
);

vehicle.start().then(
  () => console.error(`agv-1 is on ${brokerUrl}`),
  (error) => {
    console.error(`cannot use the broker at ${brokerUrl}: ${error.message}`);
    process.exit(1);
  },
);
process.on("SIGINT", () => vehicle.stop().then(() => process.exit()));
