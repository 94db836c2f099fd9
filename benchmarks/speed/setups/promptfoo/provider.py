import asyncio

import shop

loop = asyncio.new_event_loop()  # one for all calls, as the client's connections belong to it


def call_api(prompt, options, context):
    return {"output": loop.run_until_complete(shop.answer(prompt))}
