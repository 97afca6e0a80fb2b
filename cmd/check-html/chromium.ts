// Drives Chromium through its DevTools protocol: NUL-terminated JSON messages on file descriptors 3 and 4.
import { type ChildProcess, spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import type { Readable, Writable } from 'node:stream'
import { pathToFileURL } from 'node:url'

const TIMEOUT_MS = 60_000
const CHROMIUM_FLAGS = [
  '--headless --remote-debugging-pipe --no-first-run --hide-scrollbars --disable-gpu --disable-dev-shm-usage',
  '--disable-background-networking --disable-component-update --no-proxy-server',
].flatMap((line) => line.split(' '))
const OFFLINE_FLAG = '--host-resolver-rules=MAP * ~NOTFOUND'

export type ColourScheme = 'light' | 'dark'

/** A browser with one tab. */
export class Chromium {
  /** Since the last `openPage`: every requested URL, and every error and Content-Security-Policy violation. */
  requestedUrls: string[] = []
  pageErrors: string[] = []
  private readonly messages = new EventEmitter()
  private readonly child: ChildProcess
  private sessionId?: string
  private lastCommandId = 0

  constructor(profileDirectory: string) {
    // Chromium's sandbox does not start as root, which is the user of CI in a container.
    const sandboxFlags = process.getuid?.() === 0 ? ['--no-sandbox'] : []
    this.child = spawn(
      'chromium',
      [...CHROMIUM_FLAGS, ...sandboxFlags, OFFLINE_FLAG, `--user-data-dir=${profileDirectory}`],
      {
        stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
      },
    )
    this.child.on('error', (error) => this.messages.emit('error', error))
    this.messages.on('Network.requestWillBeSent', ({ request }) => this.requestedUrls.push(request.url))
    this.messages.on('Log.entryAdded', ({ entry }) => this.pageErrors.push(entry.text))
    this.messages.on('Runtime.exceptionThrown', ({ exceptionDetails }) => this.pageErrors.push(exceptionDetails.text))
    this.readMessages(this.child.stdio[4] as Readable)
  }

  async openPage(path: string, scheme: ColourScheme = 'light', width = 1080): Promise<void> {
    if (!this.sessionId) await this.attachToNewTab()
    this.requestedUrls = []
    this.pageErrors = []
    await this.sendCommand('Emulation.setEmulatedMedia', {
      features: [{ name: 'prefers-color-scheme', value: scheme }],
    })
    await this.sendCommand('Emulation.setDeviceMetricsOverride', {
      width,
      height: 400,
      deviceScaleFactor: 1.5,
      mobile: false,
    })
    await Promise.all([
      this.waitForMessage('Page.loadEventFired'),
      this.sendCommand('Page.navigate', { url: pathToFileURL(path).href }),
    ])
  }

  async evaluate<Value>(expression: string): Promise<Value> {
    type Reply = { result: { value: Value; description?: string }; exceptionDetails?: object }
    const { result, exceptionDetails } = await this.sendCommand<Reply>('Runtime.evaluate', {
      expression,
      returnByValue: true,
    })
    if (exceptionDetails) throw new Error(`${expression}: ${result.description}`)
    return result.value
  }

  /** Returns a PNG of the page, cropped to `maxHeight` CSS pixels. */
  async captureScreenshot(maxHeight = Infinity): Promise<Buffer> {
    const [width, height] = await this.evaluate<number[]>('[innerWidth, document.documentElement.scrollHeight]')
    const clip = { x: 0, y: 0, width, height: Math.min(height, maxHeight), scale: 1 }
    const { data } = await this.sendCommand<{ data: string }>('Page.captureScreenshot', {
      clip,
      captureBeyondViewport: true,
    })
    return Buffer.from(data, 'base64')
  }

  async close(): Promise<void> {
    if (this.child.exitCode === null && this.child.kill()) await once(this.child, 'exit')
  }

  private async attachToNewTab(): Promise<void> {
    const { targetId } = await this.sendCommand<{ targetId: string }>('Target.createTarget', { url: 'about:blank' })
    const session = await this.sendCommand<{ sessionId: string }>('Target.attachToTarget', { targetId, flatten: true })
    this.sessionId = session.sessionId
    for (const domain of ['Page', 'Network', 'Log', 'Runtime']) await this.sendCommand(`${domain}.enable`)
  }

  private readMessages(replies: Readable): void {
    let partialMessage = ''
    replies.setEncoding('utf8').on('data', (text: string) => {
      const messages = (partialMessage + text).split('\0')
      partialMessage = messages.pop() ?? ''
      for (const { id, method, params, result, error } of messages.map((message) => JSON.parse(message))) {
        if (error) this.messages.emit('error', new Error(error.message))
        else this.messages.emit(method ?? `reply ${id}`, params ?? result)
      }
    })
  }

  private async waitForMessage<Message>(name: string): Promise<Message> {
    const [message] = await once(this.messages, name, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    return message
  }

  private sendCommand<Reply>(method: string, params: object = {}): Promise<Reply> {
    const id = ++this.lastCommandId
    const commands = this.child.stdio[3] as Writable
    commands.write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`)
    return this.waitForMessage(`reply ${id}`)
  }
}
