import "./index.js";

export * from "./fp/index.js";
