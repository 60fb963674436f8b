import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../support/scratch';
import { call } from '../../support/scriptedModel';
import { bed } from '../agent/bed';

export let b;
export let root;
export let model;

/** Gives each test of the calling suite a new runtime with the default settings. */
export function useRuntime(options) {
  beforeEach(async () => {
    b = await bed({ settings: { approval: undefined, 'review.enabled': undefined }, ...options });
    ({ root, model } = b);
  });
}

export const write = (files) => writeFiles(root, files);
export const bytes = (name) => readFileSync(join(root, name));
export const read = (name) => b.read(name);
export const configure = (settings) => Object.assign(b.settings, settings);
export const runScript = (replies, request) => b.run(replies, request);
export const results = async (...replies) => (await b.run(replies)).results;
export const result = async (name, args) => (await results(call(name, args)))[0];
