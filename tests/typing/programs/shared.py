from dagwire import Builder


class Shared:
    @Builder.Task
    def notify(self, text: str) -> bool:
        raise NotImplementedError
