/** `call-library <path> <function> <arguments as JSON>` calls a function of the built library and prints its result. */
import { pathToFileURL } from 'node:url'

const [libraryPath, functionName, argsJson] = process.argv.slice(2)
const venn = await import(pathToFileURL(libraryPath).href)
console.log(JSON.stringify(await venn[functionName](...JSON.parse(argsJson))))
